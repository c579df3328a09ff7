"""What every route shares: the gateway, guards, bodies, errors, pages and the schema."""

"""What every route shares: guards, bodies, errors, pages and the schema."""

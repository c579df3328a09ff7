"""Changes to the database schema, applied at start."""

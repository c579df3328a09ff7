"""What the service keeps, and every feature shares: datasets, jobs and models."""

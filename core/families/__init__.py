"""What a target is drawn from, and how a score becomes its mean."""

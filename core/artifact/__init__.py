"""All that a model file holds, and how it is stored."""

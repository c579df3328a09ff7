"""Reading, promoting and deleting a model's versions."""

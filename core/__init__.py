"""The mathematics. Synchronous, and ignorant of HTTP, databases and storage."""

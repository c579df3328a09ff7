"""What is in a table, and what to do about it before training."""

from core.tables.profile.profiling import profile
from core.tables.profile.shapes import Profile

__all__ = ["Profile", "profile"]

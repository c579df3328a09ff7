"""Type "auto": a bounded search over model types and readable features."""

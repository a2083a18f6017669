"""The library's store."""

"""The library's searching."""

"""The library's text."""

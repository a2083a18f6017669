"""The library's indexing."""

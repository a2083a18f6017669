"""The library's meaning."""

from documents.conftest import found, manual, read, search

__all__ = ["found", "manual", "read", "search"]

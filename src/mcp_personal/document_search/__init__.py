"""Fuzzy search of documents: where `search` and `documents` meet."""

"""A full-text index of documents."""

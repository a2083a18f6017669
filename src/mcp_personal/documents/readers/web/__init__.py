"""Reads web pages and books: `read_html`, `html_passages` and `read_epub`."""

"""Fuzzy search of lines.

A `FuzzyQuery` (`query`) is fzf's syntax, matched in Python at some `Closeness`. rg passes on the
lines that could match (`lines`), the query keeps those that do as `Hit`s, and fzf scores them
(`ranking`). `content` repeats this with ever looser matching until the page is full.
"""

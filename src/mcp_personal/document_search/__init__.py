"""Fuzzy search of documents: where `search` and `documents` meet.

A `DocumentSearch` lists the files (`files`) and has `gathering` fetch an `Extract` for each `Piece`
of them, from the cache or from a worker (`extracting`). One piece can lead to more: a PDF's later
pages, or an archive's members. The extracts' text is copied into one private file, the `Corpus`, so
that nothing which then happens to the cache can change the answer. `matches` ranks the corpus's
lines, `sections` its pages, slides and sections, and `problems` warns of what was not read.
"""

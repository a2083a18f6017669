"""A persistent index of a person's documents, which answers questions with cited pages.

A `Config` says what to index and where. The tools reach the rest through a `LibraryService`, whose
`Background` indexes and embeds unasked.

`store` is the index file, `indexing` fills it, and `searching` answers from it. `meaning` adds the
embedding model, and `text` tells headings, tables and titles from a page's plain text.
"""

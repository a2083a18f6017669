"""What can be told from a page's plain text. Indexing, migration and searching all use it.

`tokens` prepares text for SQLite's tokenizer, `headings` finds each `Heading`, `tables` finds rows
and their column heads, `titles` chooses what to call a document, and `name_tokens` cuts names up.
"""

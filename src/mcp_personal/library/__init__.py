"""A persistent index of a person's documents, which answers questions with cited pages.

A `Config` says what to index and where. `store` opens that place as an `Index`, which `migration`
first brings to the format of `schema`; `records` reads and writes its rows.

Indexing: `walk` finds files, and an `IndexRun` passes each through an `Extraction`, whose jobs
(`page_reading`) run in workers. `vectors` then embeds pages with a `Model`. In a server,
`background` does either unasked.

Searching: `keywords` parses the query, `scope` bounds the pages, `names` finds the documents that
the query names, `vectors` the pages near its meaning, and `ranking` weighs all that. `citations`
and `snippets` make the results.
"""

"""The index file.

`opening` gives an `Index` to read or to write, which `migration` first brings to the format of
`schema`. A `FileVersion` and a `StoredPage` (`rows`) are what goes into it. `records` looks rows
up, `writing` stores and deletes documents, and `vocabulary` keeps the list of their words. `gaps`
and `statistics` report on the whole.
"""

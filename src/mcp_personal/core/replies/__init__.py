"""A result as plain text, for `--replies text`.

A tool declares a `Layout`, which says how each of its lists is shown: `ByFile`, `Rows`, `Paths` or
`SqlList` (`layouts`). `fields.result_as_text` writes those, and every other key by its JSON type.

Only our own headings begin at a line's start. Text from a user's files follows a line number, a
key or a tab, and a path that could pass for a heading is put in JSON's quotes (`values`).
"""

"""Reading one file, or mapping one folder.

A `TextFile` is a text on disk or in memory, and `files` finds it. `line_ranges` parses the
`LineRange`s that a caller types, and `symbol_ranges` makes them from names. `numbered_lines` reads
them. `outlines` and `folder_maps` are the two answers of `list_symbols`.
"""

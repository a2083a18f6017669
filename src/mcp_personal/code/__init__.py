"""Reading source code: a file's lines, its symbols, and where a name is defined.

A `Grammar` is one language as a row of data, and `languages` holds the rows. A `SourceFile` gives
its `Symbol`s, which `parsing` reads from tree-sitter's syntax tree. `parsers` runs tree-sitter,
in a worker when a text is large. A `SymbolName` is a name as a caller typed it, and
`modules` knows the owners that a file has in its project.

`finding` is `find_definition`. `reading` is `read_file` and `list_symbols`.
"""

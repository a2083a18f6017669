"""From a name to the lines that answer: reading files, their symbols and definitions.

A `Grammar` is one language as a row of data. `SymbolReader` runs its query over a text and gives
`Symbol`s; `preprocess` first clears C of what hides its syntax. A `SourceFile` parses only the
sections that are asked for, and keeps their symbols in a cache keyed by their text.

To find a definition, rg gives the lines that hold the name. `Mentions` sorts their files into
`Candidate`s by the look of those lines, and parses the likeliest until the page is full.
"""

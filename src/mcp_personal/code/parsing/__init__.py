"""From a text to its `Symbol`s.

`captures` runs a language's query over the syntax tree. `SymbolReader` nests those `Capture`s and
gives each its lines and signature. `preprocess` first clears C of what hides its syntax, and
`sections` cuts a C file into parts that can be parsed alone. `SymbolCache` keeps the results.
"""

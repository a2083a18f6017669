"""Who uses a name: `find_references`.

rg gives the files that hold the name, and each occurrence is then resolved on demand. Nothing is
indexed, and nothing is kept between calls.

`languages` translates syntax into a few common `Expression`s and `Declaration`s. `resolving` holds
the one `Resolver`, which works out what an expression means. A `Target` is the symbol that the
caller asked about, and judges each meaning. `UseFinder` walks the occurrences and gives `Use`s.
"""

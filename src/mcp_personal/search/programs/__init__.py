"""Running fd, rg and fzf, and translating a caller's patterns and flags for them.

A `Walk` says which files are skipped. An `FdListing` (`fd`) or a `SearchScope` (`rg`) adds the
caller's filters, and is the only place where its program is run on a folder.
"""

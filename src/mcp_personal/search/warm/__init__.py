"""What a served process remembers of a tree, so that later searches read less of it.

Nothing here decides what matches. It only chooses the files that rg, fd and fzf then look at.

A `KeptTree` holds a `FileList` for each `WalkCommand` that rg or fd made below one folder, and a
`ContentIndex` of `Segment`s, which hold a signature of each file's text. A `WatchedTree` hears of
every change, on Linux. A `ComparedTree` looks for changes at each call. The `signer` makes
segments, and a `SegmentStore` keeps them for later servers. `keeper` starts a tree, tends it from a
thread, and ends it when it is idle or memory is short.

A search asks `kept_files` for its list, or `candidate_files` for the files that could match its
regexes, as `required_strings` reads them. Both see every change made before the call. Both answer
None when they cannot be sure, and the search then walks the tree as the command line does.
"""

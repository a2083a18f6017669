"""Finding files and lines with fd, rg and fzf.

Which files: a `Walk` says what is skipped. An `FdListing` (fd.py) or a `SearchScope` (rg.py) adds
the caller's filters, and is the only place where its program is run on a folder.

What matches: a `FuzzyQuery` (query.py) is fzf's syntax, matched in Python at some `Closeness`.
Names go through fzf. For contents, rg passes the lines that could match (lines.py), the query keeps
those that do as `Hit`s, fzf scores them (ranking.py), and content.py runs ever looser passes until
the page is full. A `RegexQuery` (regex.py) is left to rg, which tells only where its matches are.
`FileLines` fetches the text around a match.

When nothing matches as typed, hints.py and names.py look for what a rule hid or a typo missed.
"""

"""Finding files and lines with fd, rg and fzf.

`programs` runs the three programs, and decides which files a search covers. `files` finds files by
name, `fuzzy` finds lines by a fuzzy query, and `regex` finds them by a regex. `warm` is the index
that lets a running server read fewer files. `FileLines` fetches the text around a match.

When nothing matches as typed, `hints` looks for matches that a rule hid.
"""

"""Reads documents of every format.

`formats` is the table that gives each file ending one of the `readers`. A reader returns
`Contents`: `Section`s (slides, sheets, or the text under a heading) of `Passage`s. Search, the
library and `reading` (which picks `parts` and writes `markdown`) all start from those, so they see
the same text. A PDF is read a page at a time, by the `pdf` package, and an archive by ripgrep-all
(`archives`). Every embedded parser runs in one of the `workers`. `cache` keeps extracted text.
"""

"""Reads documents of every format.

`formats` gives each kind of file one of the `readers`. A reader returns `Contents`: `Section`s
(slides, sheets, cells, or the text under a heading) of `Passage`s. Search, the library, `comparing`
and `reading` (which picks `parts` and writes `markdown`) all start from those, so they see the same
text. A PDF is read a page at a time, by the `pdf` package and `pdf_parts`. An archive or a mailbox
has only `listings`, and a few formats need `ripgrep_all`. Every parser runs in a worker.
"""

"""A page's plain text. `pages.read_pdf_page` is the way in, and gives a `PageText`.

It starts from the page's `TextLayer` (`layers`), in which `spans` and `symbols` have marked raised
numbers and translated symbol fonts. `scans` stands in for a missing layer, `hyphens` joins broken
words, `notes` adds annotations and links, and `row_text` puts each row of a table on one line.
"""

"""Tables on a page: finding their `areas`, and then their `columns` and `rows`.

`rows.PageTable` is a table on one page. For SQL, `parts` makes text of each, and `joining` puts
them together across pages as a `PdfTable`.
"""

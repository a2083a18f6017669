"""Tables on a page: `steps` between cells show their `areas`, which get `columns` and `rows`.

`rows.PageTable` is a table on one page. For SQL, `joining.pdf_tables` takes away each page's
header and footer (`furniture`), makes text of its tables (`parts`), and puts them together across
pages (`growing`) as a `PdfTable`.
"""

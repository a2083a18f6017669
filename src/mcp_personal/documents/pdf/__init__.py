"""Reading PDFs. PyMuPDF runs only in workers, where `file.open_pdf` keeps the last `Pdf` open.

`text.read_pdf_page` gives a `PageText`, from `layers`, `notes`, `hyphens`, `printed_pages`, `ocr`.

To extract, the server resolves a page list (`page_lists`) and has a worker convert each page
(`extraction`, `conversion`). Markdown is built from `phrases`: the `table_*` modules make
tables, `paragraphs` the rest, and `markdown` writes and checks it, with `layout` to fall back on.
For searching, `row_text` puts the rows of those tables on one line each.
"""

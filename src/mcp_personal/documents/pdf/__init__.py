"""Reading PDFs. PyMuPDF runs only in workers, where `file.open_pdf` keeps the last `Pdf` open.

`text.read_pdf_page` gives a `PageText`, from `layers`, `notes`, `printed_pages` and `ocr`.

To extract, the server resolves a page list (`page_lists`) and has a worker convert each page
(`extraction`, `conversion`). Markdown is built from `phrases`: `table_areas` and `table_grid` make
tables, `paragraphs` the rest, and `markdown` writes and checks it, with `layout` to fall back on.
"""

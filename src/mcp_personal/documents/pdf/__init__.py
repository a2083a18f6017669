"""Reading PDFs. PyMuPDF runs only in workers, where `file.open_pdf` keeps the last `Pdf` open.

- `text` gives a page's plain text as a `PageText`, for search and the library.
- `layout` gives a page as `Phrase`s, which have places, and writes them as Markdown.
- `tables` finds the tables among those phrases, and joins them across pages for SQL.

To read pages, the server turns a list such as `iv,5-8` into indices (`page_lists.Numbering`), and
`extraction` has a worker convert each page (`conversion`). `rendering` draws a page.
"""

"""A page's plain text. `pages.read_pdf_page` is the way in."""

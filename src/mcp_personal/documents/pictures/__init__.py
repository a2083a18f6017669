"""Picture files, and the pictures inside documents. Pillow decodes them, in workers only.

`files` opens a picture and refuses one that is too large. `reading.read_picture` gives its size,
date and text as `Contents`. `views` makes the `View` that render_page sends to a model, and
`showing.view_file` chooses whether that is of a picture or of a PDF's page. `rules` cleans a
picture for OCR.
"""

"""One reader for each family of formats. Each takes a file's bytes and returns `Contents`.

`office` walks office-oxide's model of Word and PowerPoint files, and `rtf` anydoc's. `excel` takes
cells from calamine. `opendocument` and `web` walk lxml's trees, and `text` decodes with chardet.
`package` opens the zip files of XML that several formats are. Readers run in worker processes.
"""

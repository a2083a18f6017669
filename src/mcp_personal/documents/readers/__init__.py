"""One reader for each family of formats. Each is a `Reader`: it takes a file's bytes and the
caller's options, and returns `Contents`. Readers run in worker processes.

`word`, `slides`, `odf` and `web` read office files, web pages and books. `excel` and `delimited`
take their cells from the `tables` package. `text`, `mail` and `notebooks` read what they say.
`package` opens the zip files of XML that several formats are.
"""

"""One reader for each kind of workbook. `opening.read_workbook` picks it by the file's bytes.

`xlsx`, `xlsb` and `ods` stream the file's own records, since libraries either leave out number
formats or allocate a sheet from corner to corner. `xls` uses xlrd, and `xml2003` reads the XML that
often has its ending. `archive` opens the zip files, and `attachments` reads the comments and
drawings of an Excel sheet.
"""

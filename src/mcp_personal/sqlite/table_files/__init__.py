"""CSV, spreadsheet and JSON files, read into in-memory databases.

`loading.load_table_file` picks a reader by the file's ending and keeps the result while the file is
unchanged. Each reader gives `FileTable`s: typed `TableColumn`s, and a `TableNote` on whatever was
guessed, left out or left as text. `delimited` and `workbooks` make rows of text, in which `layout`
finds the header and the data, and `column_types` the numbers and dates. JSON has types of its own,
which `json_tables` keeps.
"""

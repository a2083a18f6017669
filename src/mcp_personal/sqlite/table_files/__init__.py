"""CSV files, workbooks, JSON, Parquet and the tables of documents, read into in-memory databases.

`sources` turns a path into a `TableSource`, and `loading.load_table_file` keeps its database while
its files are unchanged. `storing` builds that database from what `readers` gives: `FileTable`s,
with typed `TableColumn`s and a `TableNote` on whatever was guessed, left out or left as text.

`delimited`, `workbooks` and `document_tables` have rows of text, in which the `tables` package
finds the tables. `text_tables` gathers each into a `TextTable`, less what `footers` leaves out, and
`column_types` and `date_columns` type it. JSON and Parquet have types of their own. `stacking`
joins the files of a glob.
"""

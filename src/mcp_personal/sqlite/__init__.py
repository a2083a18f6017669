"""Reading and writing SQLite databases, and table files as if they were databases.

A call's `db_path` becomes a `Database`, and then a connection (`access`). Its SQL becomes a list of
`Statement`s (`statements`). The tools are built on those, in `querying`, `describing` and
`writing`. `table_files` loads CSV files, workbooks and the like into memory.
"""

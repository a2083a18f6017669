"""Reading and writing SQLite databases, and table files as if they were databases.

A call's `db_path` becomes a `Database` (`databases`), and its SQL a list of `Statement`s
(`statements`). `reading` gives a connection that SQLite itself keeps from writing, for `queries`
and for the tools that describe: `structure`, `overview` and `value_search`. `writing` runs a script
as one transaction, with `foreign_keys`, `dumps` and, for a new file, `creation`. Any SQLite error
passes through `advice`, which adds the next step.
"""

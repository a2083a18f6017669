"""From a `db_path` to a connection.

`databases` says what the path names. `reading` gives a connection that SQLite itself keeps from
writing. Every SQLite error passes through `advice`, which adds the next step.
"""

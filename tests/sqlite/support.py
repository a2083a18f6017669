"""Databases for the SQLite tests, made and inspected without the server."""

import sqlite3
from contextlib import closing

from helpers import wait_until

SHOP = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, email TEXT DEFAULT 'none');
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id REFERENCES users ON DELETE CASCADE, total);
CREATE INDEX by_user ON orders (user_id);
CREATE VIEW spending AS
    SELECT name, sum(total) AS spent FROM users JOIN orders ON user_id = users.id GROUP BY name;
CREATE VIRTUAL TABLE notes USING fts5(body);
CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);
INSERT INTO users (name) VALUES ('ada'), ('bob'), ('cy');
INSERT INTO orders VALUES (1, 1, 10), (2, 1, 5), (3, 2, 7);
INSERT INTO notes VALUES ('green tea'), ('black coffee');
INSERT INTO boxes VALUES (1, 0, 10), (2, 20, 30);
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


def numbers(count):
    """A WITH clause that defines n(i), from 1 to `count`."""
    return f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})"


def connect(path, **options):
    return closing(sqlite3.connect(path, isolation_level=None, **options))


def build(path, script):
    with connect(path) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; {script}")
    return path


def rows(path, sql):
    with connect(path) as connection:
        return connection.execute(sql).fetchall()


def dump(path):
    with connect(path) as connection:
        return list(connection.iterdump())


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def column(result):
    """The first column of a reply's rows."""
    assert "error" not in result, result
    return [next(iter(row.values())) for row in result["results"]]


def table(call, path, sql=None):
    """The rows of a table file, as lists under its column names, and its warnings as one text."""
    sql = sql or f'SELECT * FROM "{path.stem}"'
    result = call("query", query=sql, db_path=path, format="rows", limit=0)
    assert "error" not in result, result
    return [result["columns"], *result["results"]], " ".join(result.get("warnings", []))


def is_open(server, path):
    return str(path) in [file.path for file in server.process.open_files()]


def wait_for_reuse(server, path):
    """Read until the server keeps its connection, which it does not to a file just written."""
    wait_until(lambda: server("query", query="SELECT 1", db_path=path) and is_open(server, path))


def is_locked(path):
    """Whether any connection is in the middle of reading or writing."""
    with connect(path, timeout=0) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return True
    return False

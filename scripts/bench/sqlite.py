"""The SQLite server beside a tool that does nothing, and beside the bare sqlite3 module."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from scripts.bench.harness import CORPORA, MB, Row, compare, peak_bytes, served

SERVER = "mcp_sqlite_server.py"
AGGREGATE = "SELECT count(*), sum(amount), max(note) FROM events WHERE kind % 2"
EVERYTHING = "SELECT * FROM events"


def events(count: int) -> str:
    """A generated database with one table of `count` rows."""
    path = CORPORA / f"events-{count}.db"
    if not path.exists():
        CORPORA.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as connection:
            connection.executescript(f"""
                PRAGMA journal_mode = OFF;
                CREATE TABLE events (id INTEGER PRIMARY KEY, kind INTEGER, amount REAL, note TEXT);
                WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})
                INSERT INTO events SELECT i, i % 17, i % 1000 / 4.0, 'event ' || i FROM n;
            """)
        draft.rename(path)
    return str(path)


def bare(path: str, sql: str) -> object:
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def first_page_bytes(path: str) -> int:
    """Measured on a new server, which holds no memory from earlier calls."""
    with served(SERVER) as server:
        page = partial(server, "query", query=EVERYTHING, db_path=path)
        return peak_bytes(server.process, lambda: [page() for _ in range(20)])


def rows() -> Iterator[Row]:
    large, small = events(5_000_000), events(5_000)
    with (
        served(SERVER, "--db-path", large) as server,
        served("scripts/bench/idle_server.py") as idle,
    ):
        query = partial(server, "query")
        yield compare(
            "point query, against an SDK tool that does nothing",
            partial(query, query=f"{EVERYTHING} WHERE id = ?", params=[2_500_000]),
            partial(idle, "nothing"),
            factor=2,
            rounds=300,
        )
        yield compare(
            "aggregate over 5 million rows, against the sqlite3 module",
            partial(query, query=AGGREGATE),
            partial(bare, large, AGGREGATE),
            factor=1.2,
        )
        yield compare(
            "first page of 5 million rows, against 5,000",
            partial(query, query=EVERYTHING),
            partial(query, query=EVERYTHING, db_path=small),
            factor=1.1,
            rounds=50,
        )
    ours, base = first_page_bytes(large), first_page_bytes(small)
    sizes = [f"{size / MB:.1f} MB" for size in (ours, base)]
    name = "memory for the first page of 5 million rows, against 5,000"
    yield Row(name, sizes[0], sizes[1], f"{ours / base:.2f}x", "1.1x", ours <= 1.1 * base)

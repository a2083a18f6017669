"""The SQLite server beside a tool that does nothing, and beside the sqlite3 module and shell."""

import csv
import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from scripts.bench.harness import (
    CORPORA,
    MB,
    Row,
    Served,
    compare,
    corpus,
    peak_bytes,
    program,
    run,
    served,
)

SERVER = "mcp_sqlite_server.py"
AGGREGATE = "SELECT count(*), sum(amount), max(note) FROM events WHERE kind % 2"
EVERYTHING = "SELECT * FROM events"
WORKBOOK_ROWS = 50_000
BY_CITY = "SELECT city, count(*), sum(amount) FROM sales GROUP BY city"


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


def write_sales(path: Path) -> None:
    """A CSV file of a million rows: two whole numbers, a date, two texts and a price."""
    cities = ["Zürich", "São Paulo", "Portland, OR", "Oslo", "Nairobi"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "day", "customer", "city", "quantity", "amount"])
        for n in range(1_000_000):
            day, price = f"2025-{n % 12 + 1:02}-{n % 28 + 1:02}", f"{n * 37 % 99_999 / 100:.2f}"
            writer.writerow([n, day, f"customer {n * 7 % 50_021}", cities[n % 5], n % 9, price])


def reply_chars(result: object) -> int:
    return len(json.dumps(result, ensure_ascii=False, separators=(",", ":")))


def bare(path: str, sql: str) -> object:
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def first_page_bytes(path: str) -> int:
    """Measured on a new server, which holds no memory from earlier calls."""
    with served(SERVER) as server:
        page = partial(server, "query", query=EVERYTHING, db_path=path)
        return peak_bytes(server.process, lambda: [page() for _ in range(20)])


def proj_rows(server: Served) -> Iterator[Row]:
    """On the coordinate systems of PROJ: a real database with a large schema."""
    path = str(corpus("proj-data") / "usr/share/proj/proj.db")
    ask = partial(server, db_path=path)
    overview, listing = ask("describe_database"), ask("list_tables")
    names = listing["tables"] + listing["views"]
    ours = reply_chars(overview)
    one_by_one = sum(reply_chars(ask("describe_table", table_name=name)) for name in names)
    yield Row(
        f"describe_database on proj.db, against {len(names)} calls of describe_table",
        f"{ours:,} characters",
        f"{one_by_one:,} characters",
        f"{ours / one_by_one:.2f}x",
        "one reply",
        len(overview["tables"] + overview["views"]) == len(names),
    )
    lookup = "SELECT name FROM ellipsoid WHERE auth_name = 'EPSG' AND code = 7030"
    yield compare(
        "point query on proj.db, against one on a database of one table",
        partial(ask, "query", query=lookup),
        partial(server, "query", query=f"{EVERYTHING} WHERE id = 7", db_path=events(5_000)),
        factor=1.2,
        rounds=100,
    )
    pages = [{"query": f"SELECT * FROM {name}", "limit": 20} for name in listing["tables"]]
    sizes = {"csv": 0, "objects": 0}
    for page in pages:
        objects = ask("query", **page)
        same_rows = page | {"limit": objects["row_count"]}
        sizes["objects"] += reply_chars(objects)
        sizes["csv"] += reply_chars(ask("query", **same_rows, format="csv"))
    yield Row(
        "20 rows of each table of proj.db as csv, against objects",
        f"{sizes['csv']:,} characters",
        f"{sizes['objects']:,} characters",
        f"{sizes['csv'] / sizes['objects']:.2f}x",
        "0.5x",
        sizes["csv"] < sizes["objects"] / 2,
    )


def table_file_rows(server: Served, folder: Path) -> Iterator[Row]:
    path, copy, shell = folder / "sales.csv", str(folder / "sales.db"), program("sqlite3")
    write_sales(path)
    ask = partial(server, "query", db_path=str(path))

    importing = f".import --csv '{path}' sales"
    yield compare(
        "load a CSV file of a million rows, against the shell's .import into memory",
        partial(first_answer, server, path, 1_000_000),
        partial(run, shell, ":memory:", importing),
        factor=3,
        rounds=3,
    )
    create = "CREATE TABLE sales AS SELECT * FROM s.sales"
    server("execute", query=create, db_path=copy, attach={"s": str(path)})
    yield compare(
        "a later query on that file, against the sqlite3 module on a database",
        partial(ask, query=BY_CITY),
        partial(bare, copy, BY_CITY),
        factor=1.2,
        rounds=5,
    )


def first_answer(server: Served, path: Path, count: int) -> None:
    path.touch()  # So that the server reads it again.
    time.sleep(0.03)  # It keeps no file that was changed an instant ago.
    result = server("query", query="SELECT max(rowid) AS n FROM sales", db_path=str(path))
    assert result["results"] == [{"n": count}]


def workbook_row(server: Served, folder: Path) -> Row:
    """The start of sales.csv, which `table_file_rows` has written, as a workbook."""
    import xlsxwriter

    workbook = folder / "sales.xlsx"
    with (
        (folder / "sales.csv").open(encoding="utf-8", newline="") as file,
        xlsxwriter.Workbook(str(workbook), {"strings_to_numbers": True}) as book,
    ):
        sheet = book.add_worksheet("sales")
        for number, row in enumerate(islice(csv.reader(file), WORKBOOK_ROWS + 1)):
            sheet.write_row(number, 0, row)
    return compare(
        f"first answer from a workbook of {WORKBOOK_ROWS:,} rows, against openpyxl reading it",
        partial(first_answer, server, workbook, WORKBOOK_ROWS),
        partial(read_with_openpyxl, workbook),
        factor=0.7,
        rounds=2,
    )


def read_with_openpyxl(path: Path) -> None:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        assert sum(1 for _ in book.worksheets[0].values) == WORKBOOK_ROWS + 1


def rows() -> Iterator[Row]:
    yield from database_rows()
    with served(SERVER, "--allow-writes") as server, tempfile.TemporaryDirectory() as folder:
        yield from proj_rows(server)
        yield from table_file_rows(server, Path(folder))
        yield workbook_row(server, Path(folder))


def database_rows() -> Iterator[Row]:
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

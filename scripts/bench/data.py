"""Data in and out of the SQLite server: a Parquet file beside CSV, and export beside `csv`."""

import csv
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from scripts.bench.harness import MB, Row, Served, compare, peak_bytes, served
from scripts.bench.sqlite import BY_CITY, EVERYTHING, SERVER, events, write_sales


def first_answer(server: Served, path: Path) -> None:
    os.utime(path)  # The server then loads the file anew.
    server("query", query=BY_CITY, db_path=str(path))


def export(server: Served, database: str, to: Path) -> None:
    server("export", query=EVERYTHING, db_path=database, to=str(to))
    to.unlink()


def bare_export(database: str, to: Path) -> None:
    with closing(sqlite3.connect(database)) as connection, to.open("w", newline="") as file:
        csv.writer(file).writerows(connection.execute(EVERYTHING))
    to.unlink()


def parquet_row(folder: Path) -> Row:
    from arro3.io import infer_csv_schema, read_csv, write_parquet

    text, parquet = folder / "sales.csv", folder / "sales.parquet"
    write_sales(text)
    schema = infer_csv_schema(text, has_header=True, max_records=100)
    write_parquet(read_csv(text, schema, has_header=True), parquet, compression="snappy")
    with served(SERVER) as server:
        ours, bare = partial(first_answer, server, parquet), partial(first_answer, server, text)
        name = "first answer from a million rows of Parquet, against the same as CSV"
        return compare(name, ours, bare, 1, rounds=2)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield parquet_row(Path(scratch))
        to = Path(scratch, "out.csv")
        with served(SERVER, "--allow-export") as server:
            few = partial(export, server, events(10_000), to)
            many = partial(export, server, events(1_000_000), to)
            small, large = peak_bytes(server.process, few), peak_bytes(server.process, many)
            sizes = f"{large / MB:.0f} MB", f"{small / MB:.0f} MB", f"{large / small:.2f}x"
            name = "peak memory of that export, against one of 10,000 rows"
            bare = partial(bare_export, events(1_000_000), to)
            yield compare("export of a million rows, against `csv`", many, bare, 1.5, rounds=3)
            yield Row(name, *sizes, "1.2x", large <= 1.2 * small)

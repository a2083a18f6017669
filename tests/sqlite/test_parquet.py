"""Parquet files as tables."""

from arro3.core import Array, DataType, Field, Table, list_array, struct_array
from arro3.io import write_parquet

from sqlite.support import table


def typed(texts, kind):
    return Array(texts, DataType.string()).cast(kind)


def parquet(path, **columns):
    write_parquet(Table.from_pydict(columns), path, compression="zstd(3)", max_row_group_size=700)
    return path


def test_each_type_reads_as_a_person_would_write_it(call, tmp_path):
    numbers = Array([1, 2], DataType.int8())
    path = parquet(
        tmp_path / "all.parquet",
        zip=typed(["02134", None], DataType.dictionary(DataType.int32(), DataType.string())),
        rate=typed(["0.1", "NaN"], DataType.float32()),
        price=typed(["1.10", None], DataType.decimal128(38, 2)),
        paid=Array([True, False], DataType.bool()),
        day=typed(["2025-01-02", None], DataType.date32()),
        at=typed(["2025-01-02T03:04:05", None], DataType.timestamp("ns")),
        wait=Array([93_600_000, None], DataType.int64()).cast(DataType.duration("ms")),
        sizes=list_array(Array([0, 2, 2], DataType.int32()), numbers),
        box=struct_array([numbers], fields=[Field("w", DataType.int8())]),
    )
    (_, first, second), warnings = table(call, path)
    assert first[:7] == ["02134", 0.1, 1.1, 1, "2025-01-02", "2025-01-02 03:04:05", 93_600]
    assert first[7:] == ["[1,2]", '{"w":1}']
    assert second == [None, None, None, 0, None, None, None, "[]", '{"w":2}']
    assert warnings == "all.wait: its durations are in seconds."


def test_a_number_that_would_lose_digits_is_text(call, tmp_path):
    big = ["18446744073709551615", "1"]
    path = parquet(tmp_path / "ids.parquet", id=typed(big, DataType.uint64()))
    found, warnings = table(call, path)
    assert found == [["id"], [big[0]], ["1"]] and "too many digits" in warnings


def test_every_row_group_is_read(call, tmp_path):
    numbers = Array(range(3_000), DataType.int64())
    path = parquet(tmp_path / "n.parquet", a=numbers, b=numbers.cast(DataType.decimal128(9, 0)))
    found, _ = table(call, path, "SELECT count(*), sum(a), sum(a = b) FROM n")
    assert found[1] == [3_000, 4_498_500, 3_000]


def test_a_cut_file_is_named_as_damaged(call, tmp_path):
    path = parquet(tmp_path / "cut.parquet", a=Array([1], DataType.int8()))
    path.write_bytes(path.read_bytes()[:-9])
    assert "damaged" in call("describe_database", db_path=path)["error"]

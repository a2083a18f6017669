"""`read_file`: ranges, symbols, the budget and wrong files."""

import io
import os
import sqlite3
import tracemalloc
import zipfile
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcp_fuzzy_search

from documents.samples import write_manual
from helpers import call_function, on_terminal, run_cli, serve, size_of, write_tree

MODELS = '''import os

# Stored rows.
@register(
    "model",
)
class Model:
    limit = 1  # Not about save.
    @cached
    def save(self):
        """Write it."""
        return True


class Draft:
    def save(self):
        pass
'''


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {
        "log.txt": "".join(f"  line {n}\n" for n in range(1, 201)),
        "src/models.py": MODELS,
        "src/lib.rs": "fn a() {}\n\n/// Doc.\n#[inline]\nfn b() {}\n",
        "src/map.c": "int a;\n/**\n * Doc.\n */\nstatic int\nb(void)\n{\n}\n",
        "src/box.hpp": "int a;\n// Doc.\ntemplate <class T>\nclass b {\n};\n",
        "src/app.ts": "let a;\n/** Doc. */\nexport const b = () => {\n};\n",
        "README.md": "# Title\n\n## Set up v1.2\nRun it.\n\n## Next\n",
        "tips.md": "# Tips\n\n## #1 thing\nRest.\n",
        "src/safe.js": "class A {\n  key() {}\n  #key() {}\n}\n",
    }
    return write_tree(tmp_path_factory.mktemp("reading"), files)


def span(result):
    return result["start_line"], result["end_line"]


def test_lines_are_numbered_and_keep_their_indentation(call, folder):
    assert call("read_file", file=folder / "log.txt", lines="9-10") == {
        "file": str(folder / "log.txt"),
        "content": "9\t  line 9\n10\t  line 10",
        "start_line": 9,
        "end_line": 10,
        "total_lines": 200,
    }


@pytest.mark.parametrize(
    ("suffix", "lines", "expected"),
    [
        ("", "", (1, 200)),
        ("", "120-", (120, 200)),
        ("", "190-999", (190, 200)),
        ("", "120", (100, 140)),
        ("", 3, (1, 23)),
        ("", "-50", (151, 200)),
        ("", "-999", (1, 200)),
        ("", " L5 - L7 ", (5, 7)),
        ("", "5:7", (5, 7)),
        (":120", "", (100, 140)),
        (":120:8", "", (100, 140)),
        (":5-7", "", (5, 7)),
        (":120", "1-2", (1, 2)),
    ],
)
def test_ranges(call, folder, suffix, lines, expected):
    result = call("read_file", file=f"{folder}/log.txt{suffix}", lines=lines)
    assert span(result) == expected
    assert result["content"].startswith(f"{expected[0]}\t  line {expected[0]}\n")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"lines": "180-120"}, "Give 120-180"),
        ({"lines": "201"}, "has 200 lines"),
        ({"lines": "0"}, "count from 1"),
        ({"lines": "-0"}, "such as -50"),
        ({"lines": "the top"}, "Give one range"),
        ({"lines": "1-2,the end"}, "Give one range"),
        ({"lines": "1-2", "symbol": "a"}, "not both"),
        ({"symbol": "a"}, "Use read_file with lines"),
    ],
)
def test_a_bad_request_says_what_to_give(call, folder, arguments, advice):
    assert advice in call("read_file", file=folder / "log.txt", **arguments)["error"]


@pytest.mark.parametrize(
    ("file", "symbol", "expected"),
    [
        ("src/models.py", "Model", (3, 12)),
        ("src/models.py", "Model.save", (9, 12)),
        ("src/models.py", "Draft::save()", (16, 17)),
        ("src/lib.rs", "b", (3, 5)),
        ("src/map.c", "b", (2, 8)),
        ("src/box.hpp", "b", (2, 5)),
        ("src/app.ts", "b", (2, 4)),
        ("README.md", "## Set up v1.2", (3, 4)),
        ("tips.md", "#1 thing", (3, 4)),
        ("src/safe.js", "#key", (3, 3)),
    ],
)
def test_a_symbol_comes_with_its_decorators_and_doc_comment(call, folder, file, symbol, expected):
    result = call("read_file", file=folder / file, symbol=symbol)
    assert span(result) == expected and "warnings" not in result


def test_other_symbols_of_the_name_are_named(call, folder):
    result = call("read_file", file=folder / "src/models.py", symbol="save")
    assert span(result) == (9, 12) and "Draft.save (16-17)" in result["warnings"][0]


@pytest.mark.parametrize("symbol", ["svae", "Other.save"])
def test_an_unknown_symbol_gets_suggestions(call, folder, symbol):
    result = call("read_file", file=folder / "src/models.py", symbol=symbol)
    assert "list_symbols" in result["error"]
    assert result["suggestions"] == ["Model.save", "Draft.save"]


@pytest.mark.parametrize(
    "wrong", ["src/modles.py", "models.py", "lib/models.py", "src/models.js:3"]
)
def test_a_wrong_path_gets_suggestions(call, folder, wrong):
    result = call("read_file", file=folder / wrong)
    assert "does not exist" in result["error"]
    assert result["suggestions"] == [str(folder / "src/models.py")]


@pytest.mark.cli
def test_a_confined_server_suggests_nothing_from_outside(folder):
    def read(file):
        return run_cli(mcp_fuzzy_search, "--folder", folder / "src", "read", file).stdout

    assert "outside the allowed folders" in read(folder / "log.txt:3")
    assert "does not exist" in read("lgo.txt") and "log.txt" not in read("lgo.txt")


def test_a_folder_is_not_read(call, folder):
    assert "is a folder" in call("read_file", file=folder / "src")["error"]


def test_a_name_that_ends_like_a_line_number_is_a_name(call, tmp_path):
    write_tree(tmp_path, {"at 12:30": "noon\n", "at 12": "other\n"})
    assert call("read_file", file=tmp_path / "at 12:30")["content"] == "1\tnoon"


@pytest.mark.posix
@pytest.mark.parametrize("tool", ["read_file", "list_symbols"])
def test_what_is_no_text_names_the_tool_for_it(call, tmp_path, tool):
    write_manual(tmp_path / "manual.txt")
    with closing(sqlite3.connect(tmp_path / "shop")) as database:
        database.execute("CREATE TABLE t (a)")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    write_tree(
        tmp_path, {"a.DOCX": packed.getvalue(), "a.py": b"\x7fELF\0\0", "photo": b"\x89PNG\0"}
    )
    os.mkfifo(tmp_path / "pipe")
    for name, advice in {
        "manual.txt": "a PDF. Read it with read_document",
        "shop": "SQLite server",
        "a.DOCX": "read_document",
        "a.py": "search_content",
        "photo": "a PNG picture",
        "pipe": "regular file",
    }.items():
        assert advice in call(tool, file=tmp_path / name)["error"]


@pytest.mark.parametrize(
    "data",
    ["é\n\tb".encode(), "é\r\n\tb\r\n".encode("utf-8-sig"), "é\r\n\tb\r\n".encode("utf-16")],
)
def test_line_ends_and_byte_order_marks_are_not_shown(call, tmp_path, data):
    result = call("read_file", file=write_tree(tmp_path, {"a": data}) / "a")
    assert (result["content"], result["total_lines"]) == ("1\té\n2\t\tb", 2)


def test_utf16_with_no_mark_is_binary_as_it_is_to_a_search(call, tmp_path):
    file = write_tree(tmp_path, {"a": "some text".encode("utf-16-le")}) / "a"
    assert "is binary" in call("read_file", file=file)["error"]


def test_an_empty_file_has_no_lines(call, tmp_path):
    result = call("read_file", file=write_tree(tmp_path, {"a": ""}) / "a")
    assert (result["content"], result["total_lines"]) == ("", 0)


def test_a_long_line_is_cut_with_a_warning(call, tmp_path):
    result = call("read_file", file=write_tree(tmp_path, {"a": "x" * 900_000 + "\nend\n"}) / "a")
    assert result["content"] == f"1\t{'x' * 2042}...\n2\tend"
    assert "search_content" in result["warnings"][0]


@pytest.mark.mcp
def test_next_lines_goes_on_to_the_end_of_the_range(tmp_path):
    lines = [f'"é\\{n}"' * (n % 9) for n in range(1, 401)]
    file, wanted, read = write_tree(tmp_path, {"a": "\n".join(lines)}) / "a", "5-390", []
    with serve(mcp_fuzzy_search, env={"MCP_MAX_REPLY_CHARS": 2_000}) as session:
        while wanted:
            result = session("read_file", file=file, lines=wanted)
            assert size_of(result) <= 2_000 and "warnings" not in result
            read += result["content"].split("\n")
            wanted = result.get("next_lines")
    assert read == [f"{n}\t{lines[n - 1]}" for n in range(5, 391)]


@pytest.mark.simple
@given(st.text("aé\n\f", max_size=60), st.integers(1, 9), st.integers(0, 9), st.integers(1, 8))
def test_a_range_is_right_wherever_the_blocks_end(tmp_path_factory, text, first, more, block):
    file = write_tree(tmp_path_factory.getbasetemp(), {"blocks": f"{text}\n" * 9}) / "blocks"
    lines = [f"{n}\t{line}" for n, line in enumerate((f"{text}\n" * 9).split("\n")[:-1], 1)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mcp_fuzzy_search, "INDEX_BLOCK_BYTES", block)
        part = call_function("read_file", file=file, lines=f"{first}-{first + more}")
        tail = call_function("read_file", file=file, lines=f"-{first}")
    assert part["content"].split("\n") == lines[first - 1 : first + more]
    assert tail["content"].split("\n") == lines[-first:]


@pytest.mark.simple
def test_the_tail_of_a_big_file_takes_little_memory(tmp_path):
    write_tree(
        tmp_path, {"a.log": b"a line of the log\n" * 1_000_000 + b"x" * 9_000_000 + b"\nend"}
    )
    tracemalloc.start()
    result = call_function("read_file", file=tmp_path / "a.log", lines="-1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["content"] == "1000002\tend" and peak < 5_000_000


@pytest.mark.cli
def test_a_terminal_shows_plain_lines(folder):
    def shown(*words):
        return on_terminal(mcp_fuzzy_search, *words, cwd=folder)

    assert shown("read", "log.txt", "-1").endswith("200\t  line 200\n")
    assert shown("symbols", "src/map.c").split("\n")[1].split() == [
        "6-8",
        "function",
        "static",
        "int",
        "b(void)",
    ]
    assert "No definition.\nDid you mean Draft?\n" in shown("definition", "Drfat")
    assert "src/models.py: Model, Draft\n" in shown("symbols", "src")


@pytest.mark.parametrize(
    ("arguments", "span"),
    [
        ({"start_line": 3, "end_line": 5}, (3, 5)),
        ({"start_line": "8", "end_line": None}, (8, 9)),
        ({"offset": 3, "limit": 2}, (3, 4)),
        ({"offset": 0, "limit": 2}, (1, 2)),
        ({"lines": "[3, 5]"}, (3, 5)),
        ({"lines": [3, 5]}, (3, 5)),
        ({"lines": "3 to 5"}, (3, 5)),
    ],
)
def test_lines_may_be_given_as_other_tools_take_them(call, tmp_path, arguments, span):
    file = write_tree(tmp_path, {"a.txt": "line\n" * 9}) / "a.txt"
    result = call("read_file", file=file, **arguments)
    assert (result["start_line"], result["end_line"]) == span
    assert "Give only lines" in call("read_file", file=file, lines="1-2", limit=1)["error"]

"""One call finishes a read: whole bodies, several parts, titles, keys and near misses."""

import gzip
import json
import subprocess
import zipfile

import pytest

from helpers import call_function, write_tree

PACKAGE = {"name": "shop", "scripts": {"build": "tsc", "test:unit": "vitest"}, "lodash.merge": 1}
FILES = {
    "cart.py": (
        "class Cart:\n    def add(self, item, count):\n        self.check()\n        return 1\n\n"
        "    def clear(self):\n        return 2\n\n\ndef total():\n    return 3\n"
    ),
    "Json.java": (
        "class Json {\n  int parse(String a) {\n    return 1;\n  }\n  void other() {}\n"
        "  int parse(Reader a) {\n    return 2;\n  }\n}\n"
    ),
    "Xml.java": "class Xml {\n  int parse() {\n    return 3;\n  }\n}\n",
    "pick.ts": "function pick(a: string): 1\nfunction pick(a: any) {\n  return a\n}\n",
    "guide.md": (
        "# Guide\n## Using the [`Client`](api.md) *class*\nA.\n## Installation, step by step\nB.\n"
        "## Proxies\nC.\n## Proxies and tunnels\nD.\n"
    ),
    "package.json": json.dumps(PACKAGE, indent=2),
    "ci.yml": "on: push\njobs:\n  test:\n    name: Tests\n  # Last.\n  lint:\n    name: Lint\n",
    "pyproject.toml": "[tool.ruff]\nfix = true\n\n[tool.mypy]\n\n[tool.ruff.lint]\nselect = 1\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("one_call"), FILES)


def numbers_in(result):
    return [int(line.partition("\t")[0]) for line in result["content"].split("\n")]


def bodies(call, name, path):
    return [m["content"] for m in call("find_definition", name=name, path=path)["matches"]]


def test_a_body_is_whole_up_to_150_lines(call, tmp_path):
    step = f"    step({'1, ' * 20})\n"
    write_tree(tmp_path, {"a.py": f"def whole():\n{step * 149}def longer():\n{step * 199}"})
    assert bodies(call, "whole", tmp_path) == [f"def whole():\n{step * 149}".rstrip()]
    lines = bodies(call, "longer", tmp_path)[0].split("\n")
    assert len(lines) == 151 and "lines 301-350" in lines[-1]


def test_every_overload_has_its_body(call, folder):
    assert bodies(call, "parse", folder) == [
        "  int parse(String a) {\n    return 1;\n  }",
        "  int parse(Reader a) {\n    return 2;\n  }",
        "int parse()",
    ]
    assert bodies(call, "pick", folder) == [FILES["pick.ts"].rstrip()]


def test_a_large_class_is_outlined(call, tmp_path):
    methods = "".join(f"    def m{n}(self):\n" + "        step()\n" * 59 for n in range(3))
    write_tree(tmp_path, {"a.py": f"class Big(Base):\n    size = 1\n{methods}"})
    *outline, note = bodies(call, "Big", tmp_path)[0].split("\n")
    assert outline == [
        "class Big(Base):",
        "  2 size = 1",
        "  3-62 def m0(self):",
        "  63-122 def m1(self):",
        "  123-182 def m2(self):",
    ]
    assert "read_file" in note


def test_a_crowded_outline_keeps_the_methods(call, tmp_path):
    fields = "".join(f"    field{n} = 1\n" for n in range(200))
    write_tree(tmp_path, {"a.py": f"class Big:\n{fields}    def run(self): 1\n"})
    outline = bodies(call, "Big", tmp_path)[0]
    assert "202 def run(self):\n  and 200 more" in outline


@pytest.mark.parametrize(
    ("lines", "numbers", "enclosing"),
    [
        ("3-4", [3, 4], "Cart.add"),
        ("6-7, 2-3", [2, 3, 6, 7], "Cart.clear, Cart.add"),
        ("2-4,3-7", [2, 3, 4, 5, 6, 7], "Cart.add, Cart"),
        ("2,3", [2, 3], "Cart.add"),
        ("11", list(range(1, 12)), "total"),
        ("8-9", [8, 9], None),
    ],
)
def test_ranges_name_the_function_that_they_lie_in(call, folder, lines, numbers, enclosing):
    result = call("read_file", file=folder / "cart.py", lines=lines)
    assert (numbers_in(result), result.get("enclosing")) == (numbers, enclosing)


@pytest.mark.mcp
def test_next_lines_keeps_the_ranges_that_did_not_fit(mcp, tmp_path):
    file = write_tree(tmp_path, {"a.txt": f"{'x' * 500}\n" * 300}) / "a.txt"
    wanted, numbers = "1-100,150-200,290-", []
    while wanted:
        result = mcp("read_file", file=file, lines=wanted)
        numbers += numbers_in(result)
        wanted = result.get("next_lines")
    assert numbers == [*range(1, 101), *range(150, 201), *range(290, 301)]


@pytest.mark.parametrize(
    ("file", "symbol", "numbers"),
    [
        ("cart.py", "total, Cart.clear", [6, 7, 10, 11]),
        ("cart.py", "add(item, count),total", [2, 3, 4, 10, 11]),
        ("Json.java", "parse", [2, 3, 4, 6, 7, 8]),
        ("guide.md", "Using the Client class", [2, 3]),
        ("guide.md", "client", [2, 3]),
        ("guide.md", "#using-the-client-class", [2, 3]),
        ("guide.md", "Installation, step by step", [4, 5]),
        ("guide.md", "install", [4, 5]),
        ("guide.md", "proxies", [6, 7]),
        ("guide.md", "tunnels proxies", [8, 9]),
        ("guide.md", "client,tunnels", [2, 3, 8, 9]),
        ("package.json", "scripts", [3, 4, 5, 6]),
        ("package.json", "scripts.test:unit", [5]),
        ("package.json", "lodash.merge,name", [2, 7]),
        ("ci.yml", "jobs.test", [3, 4]),
        ("ci.yml", "lint", [5, 6, 7]),
        ("pyproject.toml", "tool.ruff", [1, 2, 6, 7]),
        ("pyproject.toml", "[tool.ruff.lint]", [6, 7]),
    ],
)
def test_symbols_headings_and_keys_are_read(call, folder, file, symbol, numbers):
    result = call("read_file", file=folder / file, symbol=symbol)
    assert numbers_in(result) == numbers and "warnings" not in result


def test_one_unknown_symbol_of_several_is_a_warning(call, folder):
    result = call("read_file", file=folder / "cart.py", symbol="total,claer")
    assert numbers_in(result) == [10, 11] and "Did you mean Cart.clear?" in result["warnings"][0]


def test_the_one_near_file_or_symbol_comes_with_the_error(call, folder):
    for arguments in (
        {"file": folder / "crat.py"},
        {"file": folder / "cart.py", "symbol": "totla"},
    ):
        result = call("read_file", **{"symbol": "total", **arguments})
        assert result["error"] and numbers_in(result["did_you_mean"]) == [10, 11]
    outline = call("list_symbols", file=folder / "crat.py")
    assert outline["error"] and outline["did_you_mean"]["symbols"][0]["name"] == "Cart"


def test_there_is_no_guess_between_two(call, tmp_path):
    write_tree(tmp_path, {"a/x.py": "def save(): 1\n", "b/x.py": "def sane(): 1\n"})
    file = call("read_file", file=tmp_path / "x.py")
    name = call("find_definition", name="sale", path=tmp_path)
    assert file["error"] and len(file["suggestions"]) == len(name["suggestions"]) == 2
    assert "did_you_mean" not in file and "did_you_mean" not in name


def test_a_guess_is_kept_short(call, tmp_path):
    write_tree(tmp_path, {"notes.txt": "a line of notes\n" * 9_000})
    result = call("read_file", file=tmp_path / "ntoes.txt")
    assert result["error"] and len(json.dumps(result)) < 13_000
    assert result["did_you_mean"]["next_lines"].endswith("-9000")


def test_an_outline_can_leave_signatures_out(call, folder):
    symbols = call("list_symbols", file=folder / "cart.py", signatures=False)["symbols"]
    assert symbols[1] == {
        "name": "add",
        "kind": "method",
        "line": 2,
        "end_line": 4,
        "parent": "Cart",
    }


def test_a_large_data_file_is_outlined_by_its_outer_keys(call, tmp_path):
    data = {"name": "shop", "packages": {f"p{n}": {"version": n} for n in range(200)}}
    file = write_tree(tmp_path, {"a.json": json.dumps(data, indent=1)}) / "a.json"
    result = call("list_symbols", file=file)
    assert [symbol["name"] for symbol in result["symbols"]] == ["name", "packages"]
    assert "400 deeper keys" in result["warnings"][0]
    assert '"version": 77' in call("read_file", file=file, symbol="p77.version")["content"]


def test_a_file_is_read_as_it_was_at_a_revision(call, tmp_path):
    file = write_tree(tmp_path, {"cart.py": FILES["cart.py"]}) / "cart.py"
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a cart", "--no-gpg-sign"]):
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True)
    file.unlink()
    assert numbers_in(call("read_file", file=file, symbol="total", revision="HEAD")) == [10, 11]
    assert call("read_file", file=f"{file}:3-4", revision="HEAD")["enclosing"] == "Cart.add"
    assert "nowhere" in call("read_file", file=file, revision="nowhere")["error"]


@pytest.mark.simple
def test_a_text_in_an_archive_or_compressed_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("src/cart.py", FILES["cart.py"].encode("utf-16"))
        archive.writestr("a.pdf", "%PDF-1.7")
    write_tree(tmp_path, {"app.log.gz": gzip.compress(b"one\ntwo\n")})

    def read(name, **arguments):
        return call_function("read_file", file=tmp_path / name, **arguments)

    assert numbers_in(read("a.zip/src/cart.py", symbol="total")) == [10, 11]
    assert call_function("list_symbols", file=tmp_path / "a.zip/src/cart.py")["symbols"]
    assert read("app.log.gz", lines="-1")["content"] == "2\ttwo"
    assert "read_document" in read("a.zip/a.pdf")["error"]
    assert "read_document" in read("a.zip")["error"]
    assert "src/cart.py" in read("a.zip/src/crat.py")["error"]


def test_a_key_in_a_minified_file_gives_its_own_text(call, tmp_path):
    data = {"pad": "é" * 3000, "scripts": {"build": "tsc"}, "long": "x" * 3000, "last": 1}
    file = write_tree(tmp_path, {"a.json": json.dumps(data, ensure_ascii=False)}) / "a.json"
    scripts = '"scripts": {"build": "tsc"}'
    assert call("read_file", file=file, symbol="scripts")["content"] == f"1\t...{scripts}..."
    both = call("read_file", file=file, symbol="last,long")
    assert both["content"] == f'1\t..."long": "{"x" * 3000}"..."last": 1...'
    assert "warnings" not in both
    assert bodies(call, "scripts", tmp_path) == [scripts]

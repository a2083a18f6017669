"""`list_symbols`, in every language."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mcp_personal.code.languages.table import GRAMMARS
from mcp_personal.code.parsing.cache import SymbolCache
from mcp_personal.code.source_files import grammar_of

from .samples import SAMPLES, expected_of, source_of
from helpers import all_pages, call_function, size_of, write_tree


def described(symbol):
    name = ".".join(filter(None, [symbol["parent"], symbol["name"]]))
    more = symbol["end_line"] - symbol["line"]
    return symbol["line"], f"{symbol['kind']} {name}" + (f" +{more}" if more else "")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    files = {name: source_of(sample) for name, sample in SAMPLES.items()}
    return write_tree(tmp_path_factory.mktemp("samples"), files)


@pytest.mark.simple
def test_every_language_has_a_sample(samples):
    assert {grammar_of(name, samples) for name in SAMPLES} == set(GRAMMARS)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_definitions_are_listed_and_nothing_else(call, samples, name):
    symbols = call("list_symbols", file=samples / name)["symbols"]
    assert list(map(described, symbols)) == expected_of(SAMPLES[name])


@pytest.mark.simple
@pytest.mark.parametrize("name", SAMPLES)
def test_what_is_listed_can_be_read(samples, name):
    file = samples / name
    for symbol in call_function("list_symbols", file=file)["symbols"]:
        read = call_function("read_file", file=file, symbol=symbol["name"])
        assert symbol["name"] in read["content"]


@pytest.mark.simple
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_file_saved_another_way_has_the_same_symbols(samples, tmp_path, name, encoding, end):
    write_tree(tmp_path, {name: source_of(SAMPLES[name]).replace("\n", end).encode(encoding)})
    saved, clean = (call_function("list_symbols", file=f / name) for f in (tmp_path, samples))
    assert saved == clean


@pytest.mark.parametrize(
    ("name", "text", "signature"),
    [
        (
            "a.py",
            "def f(\n    a,\n    b=2,\n) -> int:\n    # Why.\n    pass\n",
            "def f( a, b=2, ) -> int:",
        ),
        ("a.ts", "export const f = async (a: T) => {\n};\n", "export const f = async (a: T) =>"),
        ("a.c", "static int\nf(void)\n{\n}\n", "static int f(void)"),
        ("a.c", "#define f(a) \\\n  (a)\n", "#define f(a)"),
        ("a.java", "@A(1)\npublic class f extends B {\n}\n", "public class f extends B"),
    ],
)
def test_a_signature_is_the_definition_up_to_its_body(call, tmp_path, name, text, signature):
    [symbol] = call("list_symbols", file=write_tree(tmp_path, {name: text}) / name)["symbols"]
    assert symbol["signature"] == signature


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def first():\n    pass\n\ndef broken(:\n    x = = 1\n\ndef last():\n    pass\n"),
        (
            "a.c",
            "int first(void)\n{\n}\nint broken(void)\n{\n\tif ((( {\n}\nint last(void)\n{\n}\n",
        ),
        ("a.js", "function first() {}\nlet = = ;\nfunction last() {}\n"),
    ],
)
def test_a_file_with_syntax_errors_gives_what_it_can(call, tmp_path, name, text):
    symbols = call("list_symbols", file=write_tree(tmp_path, {name: text}) / name)["symbols"]
    assert {"first", "last"} <= {symbol["name"] for symbol in symbols}


@pytest.mark.simple
@settings(max_examples=150)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.integers(20, 900),
    st.integers(0, 99),
    st.binary(max_size=3),
)
@example("Shop.cs", 79, 34, b"")
def test_no_damage_to_a_file_fails_the_parser(tmp_path_factory, name, cut, size, junk):
    text = source_of(SAMPLES[name]).encode()
    text = text[:cut] + junk.replace(b"\0", b"") + text[cut + size :]
    folder = write_tree(tmp_path_factory.getbasetemp() / "damaged", {name: text})
    for symbol in call_function("list_symbols", file=folder / name)["symbols"]:
        assert symbol["name"] and 1 <= symbol["line"] <= symbol["end_line"] <= text.count(b"\n") + 1


@pytest.mark.mcp
def test_a_long_list_is_paged(mcp, tmp_path):
    text = "".join(f"#define REGISTER_{n} {n}\n" for n in range(2_000))
    pages = all_pages(
        mcp, "list_symbols", "symbols", file=write_tree(tmp_path, {"a.h": text}) / "a.h"
    )
    assert len(pages) > 1 and max(map(size_of, pages)) <= 40_000
    listed = [(symbol["name"], symbol["line"]) for page in pages for symbol in page]
    assert listed == [(f"REGISTER_{n}", n + 1) for n in range(2_000)]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [("a.lua", "function f() end", "No parser covers"), ("a.py", "#" * 4_200_000, "too big")],
    ids=["lua", "big"],
)
def test_a_file_that_cannot_be_parsed_names_another_tool(call, tmp_path, name, text, advice):
    error = call("list_symbols", file=write_tree(tmp_path, {name: text}) / name)["error"]
    assert advice in error and "search_content" in error


@pytest.mark.simple
def test_the_cache_drops_the_least_used_symbols():
    cache, parsed = SymbolCache(10), []
    for key in "abacab":
        cache.get(key, lambda key=key: parsed.append(key) or [key] * 4)
    assert parsed == ["a", "b", "c", "b"]

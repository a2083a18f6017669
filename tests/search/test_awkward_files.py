"""Files and names as they really come."""

import json
import os
from unicodedata import normalize

import pytest

from helpers import (
    SEARCHES,
    call_function,
    cli_words,
    module_of,
    run_cli,
    serve,
    unprivileged,
    write_tree,
)
from search.marks import slow_but

LINE_TOOLS = ["fuzzy_search_content", "search_content"]
NAMES = [
    "a:b.txt",
    "My Notes/a b.txt",
    "new\nline.txt",
    "1:2:\t.txt",
    "-x.txt",
    "日本.txt",
    "a\\b.txt",
]


@pytest.mark.parametrize("tool", SEARCHES)
def test_odd_names_come_back_intact(call, tmp_path, tool):
    write_tree(tmp_path, dict.fromkeys(NAMES, "some txt\n"))
    matches = call(tool, path=tmp_path, **SEARCHES[tool]("txt"))["matches"]
    found = [match if isinstance(match, str) else match["file"] for match in matches]
    assert sorted(found) == sorted(str(tmp_path / name) for name in NAMES)


@pytest.mark.parametrize("tool", SEARCHES)
def test_bytes_that_are_not_utf8_harm_nothing(call, tmp_path, tool):
    files = {os.fsdecode(b"needle\xff.txt"): b"caf\xe9 needle\n", "needle.txt": b"needle\n"}
    result = call(tool, path=write_tree(tmp_path, files), **SEARCHES[tool]("needle"))
    assert len(result["matches"]) == 2 and "needle\ufffd.txt" in str(result)


@pytest.mark.parametrize("tool", SEARCHES)
@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_however_they_are_composed(names, tmp_path, tool, stored, typed):
    name = normalize(stored, "résumé 한글.txt")
    write_tree(tmp_path, {name: f"{name}\n", "resume.txt": "resume\n"})
    for word in ["résumé", "한글"]:
        (found,) = names(tool, tmp_path, **SEARCHES[tool](normalize(typed, word)))
        assert found.startswith(name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings_and_line_ends_give_the_same_result(call, tmp_path, encoding, newline):
    file = tmp_path / "a.txt"
    file.write_text("café one\ntwo", encoding, newline=newline)
    match = {"file": str(file), "line": 1, "content": "café one"}
    context = {"before": [], "after": ["two"]}
    fuzzy = call("fuzzy_search_content", fuzzy_filter="^cafe one$", path=tmp_path, rg_flags="-C1")
    assert fuzzy["matches"] == [match | context]
    assert call("search_content", query="^café one$", path=tmp_path)["matches"] == [match | context]
    keyword = call("search_keyword", file_path=file, keyword="CAFÉ")
    assert keyword["matches"] == [{"line": 1, "content": "café one", "count": 1}]
    whole = call("filter_files", filter="^café two$", path=tmp_path, multiline=True)
    assert whole["matches"] == [f"{file}:\ncafé one\ntwo"]


@pytest.mark.parametrize("before", [0, 2500, 5000])
def test_a_long_line_is_cut_around_the_match(call, tmp_path, before):
    line = "é" * before + "needle" + "é" * (5000 - before)
    write_tree(tmp_path, {"a.txt": line})
    results = [call(tool, path=tmp_path, **SEARCHES[tool]("needle")) for tool in LINE_TOOLS]
    results += [
        call("fuzzy_search_content", fuzzy_filter="nedle", path=tmp_path),
        call("fuzzy_search_content", fuzzy_filter="needle", path=tmp_path, multiline=True),
        call("fuzzy_search_documents", fuzzy_filter="needle", path=tmp_path),
        call("search_keyword", file_path=tmp_path / "a.txt", keyword="needle"),
    ]
    texts = [result["matches"][0]["content"] for result in results]
    for text in [*texts, *call("fuzzy_filter", items=[line], query="needle")["matches"]]:
        assert "needle" in text and "..." in text and len(text) <= 2048


@pytest.mark.cli
@pytest.mark.parametrize("tool", slow_but("search_content", SEARCHES))
def test_an_unreadable_folder_is_a_warning(tmp_path, tool):
    write_tree(tmp_path, {"needle.txt": "needle\n", "locked/needle.txt": "needle\n"})
    (tmp_path / "locked").chmod(0)

    def search(path):
        words = cli_words(module_of(tool).server.tools[tool], SEARCHES[tool]("needle"))
        return json.loads(
            run_cli(
                module_of(tool), *words[:1], "--path", path, *words[1:], prefix=unprivileged()
            ).stdout
        )

    result = search(tmp_path)
    assert len(result["matches"]) == 1
    assert f"{tmp_path}/locked: Permission denied" in result["warnings"][0]
    assert "Permission denied" in search(tmp_path / "locked")["error"]
    with serve(module_of(tool), prefix=unprivileged()) as call:
        assert call(tool, path=tmp_path, **SEARCHES[tool]("needle")) == result


@pytest.mark.parametrize("tool", SEARCHES)
def test_pipes_and_dangling_links_are_skipped(call, tmp_path, tool):
    write_tree(tmp_path, {"needle.txt": "needle\n"})
    os.mkfifo(tmp_path / "needle-pipe.txt")
    (tmp_path / "needle-link.txt").symlink_to("gone")
    assert len(call(tool, path=tmp_path, **SEARCHES[tool]("needle"))["matches"]) == 1
    assert "pipe" in call(tool, path=tmp_path / "needle-pipe.txt", **SEARCHES[tool]("x"))["error"]


def test_links_are_followed_on_request_and_a_loop_ends(names, tmp_path):
    write_tree(tmp_path, {"outside/needle": "needle\n", "root/a": ""})
    root = tmp_path / "root"
    (root / "link").symlink_to("../outside")
    (root / "loop").symlink_to(".")
    assert names("fuzzy_search_content", root, fuzzy_filter="needle") == []
    found = names("fuzzy_search_content", root, fuzzy_filter="needle", rg_flags="-L")
    assert found == ["link/needle:1"]
    assert names("search_files", root, pattern="needle", flags="-L") == ["link/needle"]


def test_a_file_that_turns_binary_spoils_no_other_match(call, tmp_path):
    late = b"needle\n" + b"text\n" * 50_000 + b"\0needle\n"
    files = {"a\nlate": late, "b": "needle\n", "c late": late, "d": "needle\n"}
    result = call("fuzzy_search_content", fuzzy_filter="needle", path=write_tree(tmp_path, files))
    assert [match["file"] for match in result["matches"]] == [str(tmp_path / n) for n in files]
    assert len(result["warnings"]) == 2


def test_a_binary_file_given_as_path_is_named(call, project):
    result = call("fuzzy_search_content", fuzzy_filter="needle", path=project / "image.bin")
    assert result["matches"] == [] and "is binary" in result["warnings"][0]


@pytest.mark.simple
def test_a_path_with_a_line_break_survives_the_sieve(tmp_path):
    hay = "request\n" * 20_000
    write_tree(tmp_path, {"a\nb": f"request retry\n{hay}", "c": f"{hay}retry request\n"})
    result = call_function("fuzzy_search_content", fuzzy_filter="request retry", path=tmp_path)
    assert [match["file"] for match in result["matches"]] == [f"{tmp_path}/a\nb", f"{tmp_path}/c"]


@pytest.mark.simple
def test_a_file_that_holds_only_one_of_the_terms_gets_no_warning(tmp_path):
    late_nul = b"request\n" * 20_000 + b"\0"
    write_tree(tmp_path, {"a.log": late_nul, "b.pdf": "%PDF-1.4\nrequest\n", "c": "request retry"})
    result = call_function("fuzzy_search_content", fuzzy_filter="request retry", path=tmp_path)
    assert len(result["matches"]) == 1 and "warnings" not in result

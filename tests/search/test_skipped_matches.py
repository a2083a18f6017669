"""A search that finds nothing as typed says where it looked, and what its rules hid."""

import re

import pytest

import mcp_fuzzy_search

from helpers import SEARCHES, serve, write_tree

LINE_TOOLS = ["fuzzy_search_content", "search_content"]
NAME_TOOLS = ["search_files", "filter_files", "fuzzy_search_files"]
BARE_PDF = "%PDF-1.4\n1 0 obj << /Type /Catalog >> endobj\n"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {
        "root/.git/config": "only_in_git\n",
        "root/.gitignore": "out/\n.env\n",
        "root/.env": "only_secret\n",
        "root/.config/app": "only_hidden\n",
        "root/out/a.txt": "only_ignored\n",
        "root/out/a.o": b"\0only_compiled\n",
        "root/node_modules/a.js": "only_installed\n",
        "root/early.log": b"start\0\nonly_early\n",
        "root/late.log": b"fill\n" * 50_000 + b"\0\nonly_late\n",
        "root/scattered.txt": "o n l y _ h i d d e n?\n".replace(" ", "x"),
        "elsewhere/a.txt": "only_linked\n",
    }
    root = write_tree(tmp_path_factory.mktemp("skipped"), files) / "root"
    (root / "link").symlink_to("../elsewhere")
    return root


def advised_arguments(warning):
    advice = warning.partition("To include it")[2]
    return dict.fromkeys(re.findall(r"(\w+)=true", advice), True) | dict(
        re.findall(r'(\w+)="(.*)"', advice)
    )


@pytest.mark.parametrize("tool", LINE_TOOLS)
@pytest.mark.parametrize(
    ("text", "file", "cause"),
    [
        ("only_hidden", ".config/app", "hidden"),
        ("only_ignored", "out/a.txt", "ignored"),
        ("only_installed", "node_modules/a.js", "ignored"),
        ("only_secret", ".env", "hidden and ignored"),
        ("only_linked", "link/a.txt", "behind a link"),
    ],
)
def test_a_skipped_match_is_named_with_advice_that_works(call, root, tool, text, file, cause):
    search = {"path": root, **SEARCHES[tool](text)}
    (warning,) = [w for w in call(tool, **search)["warnings"] if "matches, but" in w]
    assert warning.startswith(f"{root / file} matches, but is {cause}. ")
    found = call(tool, **search, **advised_arguments(warning))
    assert found["matches"][0]["file"] == str(root / file) and "warnings" not in found


@pytest.mark.parametrize("tool", LINE_TOOLS)
@pytest.mark.parametrize("name", ["early", "late"])
def test_a_match_in_a_log_with_a_nul_is_named(call, root, tool, name):
    result = call(tool, path=root, **SEARCHES[tool](f"only_{name}"))
    assert result["warnings"][0].startswith(f"{root}/{name}.log matches, but is binary")
    found = call("search_content", query=f"only_{name}", path=root / f"{name}.log")
    assert [match["content"] for match in found["matches"]] == [f"only_{name}"]


@pytest.mark.mcp
@pytest.mark.parametrize("tool", ["filter_files", "fuzzy_search_files", "fuzzy_search_content"])
def test_a_search_of_whole_files_names_a_skipped_match(mcp, root, tool):
    result = mcp(tool, path=root, multiline=True, **SEARCHES[tool]("only_ignored"))
    assert f"{root}/out/a.txt matches, but is ignored" in result["warnings"][0]


@pytest.mark.mcp
@pytest.mark.parametrize("tool", NAME_TOOLS[1:])
def test_a_hidden_name_is_named_beside_fuzzy_matches(mcp, tmp_path, tool):
    write_tree(tmp_path, {".env": "", "b.exnxv": ""})
    result = mcp(tool, path=tmp_path, **SEARCHES[tool](".env"))
    assert result["matches"] == [str(tmp_path / "b.exnxv")]
    assert f"{tmp_path}/.env matches, but is hidden" in result["warnings"][0]


@pytest.mark.mcp
@pytest.mark.parametrize("tool", LINE_TOOLS)
@pytest.mark.parametrize("text", ["only_in_git", "only_compiled", "only_nowhere"])
def test_what_no_advice_would_bring_is_not_named(mcp, root, tool, text):
    result = mcp(tool, path=root, **SEARCHES[tool](text))
    assert result["matches"] == [] and "warnings" not in result


@pytest.mark.mcp
def test_a_check_that_runs_out_of_time_says_so(stuck):
    (stuck / "sub").rename(stuck / ".sub")
    with serve(mcp_fuzzy_search, env={"MCP_HINT_TIMEOUT": 0.2}) as call:
        result = call("search_content", query="absent", path=stuck)
    assert result["matches"] == [] and "not all checked" in result["warnings"][-1]


@pytest.mark.parametrize("tool", NAME_TOOLS + LINE_TOOLS)
def test_an_empty_search_names_its_folder(call, project, tool):
    assert call(tool, path=project, **SEARCHES[tool]("zzz"))["searched"] == str(project)
    assert "searched" not in call(tool, path=project, **SEARCHES[tool]("main"))


@pytest.mark.mcp
def test_an_empty_keyword_search_names_its_file(mcp, project):
    result = mcp("search_keyword", file_path=project / "README", keyword="zzz")
    assert result["searched"] == str(project / "README")


@pytest.mark.mcp
@pytest.mark.parametrize("name", ["a.PDF", "download"])
def test_a_pdf_without_a_nul_is_still_no_text(mcp, tmp_path, name):
    write_tree(tmp_path, {name: BARE_PDF})
    for result in [
        mcp("search_content", query="Catalog", path=tmp_path),
        mcp("fuzzy_search_content", fuzzy_filter="Catalog", path=tmp_path),
        mcp("fuzzy_search_content", fuzzy_filter="Catalog", path=tmp_path, multiline=True),
        mcp("search_keyword", keyword="Catalog", file_path=tmp_path / name),
    ]:
        assert result["matches"] == [] and "fuzzy_search_documents" in result["warnings"][0]


@pytest.mark.mcp
def test_text_that_is_only_named_like_a_document_is_searched(mcp, tmp_path):
    write_tree(tmp_path, {"notes.pdf": "Catalog\n", "README.DOC": "plain\n"})
    assert mcp("search_content", query="Catalog", path=tmp_path)["lines_with_matches"] == 1
    assert "warnings" not in mcp("search_content", query="absent", path=tmp_path)


def test_lines_that_end_in_cr_alone_get_a_warning(call, tmp_path):
    write_tree(tmp_path, {"mac": "one\rneedle\rneedle\r", "dos": "needle\r\n"})
    for result in [
        call("search_keyword", file_path=tmp_path / "mac", keyword="needle"),
        call("search_content", path=tmp_path, query="needle"),
        call("fuzzy_search_content", path=tmp_path, fuzzy_filter="needle"),
    ]:
        (warning,) = result["warnings"]
        assert warning.startswith(f"{tmp_path}/mac ends its lines with CR alone")


@pytest.mark.parametrize("tool", LINE_TOOLS)
def test_a_file_cut_short_at_a_nul_is_named_beside_other_matches(call, tmp_path, tool):
    filler = b"fill\n" * 50_000
    files = {
        "after.log": filler + b"\0\nneedle\n",
        "before.log": b"needle\n" + filler + b"\0\n",
        "neither.log": filler + b"\0\n",
        "program": b"\0needle\n",
        "plain.txt": "needle\n",
    }
    result = call(tool, path=write_tree(tmp_path, files), **SEARCHES[tool]("needle"))
    assert str(tmp_path / "plain.txt") in [match["file"] for match in result["matches"]]
    named = sorted(text.partition(" matches, but is binary")[0] for text in result["warnings"])
    assert named == [f"{tmp_path}/after.log", f"{tmp_path}/before.log"]


@pytest.mark.parametrize("ending", ["xlsx", "xlsm", "docm", "ppsx", "xltx", "odp", "msg"])
def test_an_empty_search_points_to_every_kind_of_document(call, tmp_path, ending):
    write_tree(tmp_path, {f"a.{ending}": b"PK\0"})
    (warning,) = call("search_content", query="needle", path=tmp_path)["warnings"]
    assert warning == f"For documents such as {tmp_path}/a.{ending}, use fuzzy_search_documents."


def test_words_that_match_only_as_scattered_letters_point_to_find_code(call, tmp_path):
    write_tree(tmp_path, {"keys.txt": "rXeXtXrXyXfXaXiXlXeXd\n", "a.py": "retry = failed\n"})
    scattered = call("fuzzy_search_content", fuzzy_filter="rtry fled", path=tmp_path)
    assert "only fuzzy" in scattered["warnings"][0] and "find_code" in scattered["warnings"][-1]
    assert "warnings" not in call("fuzzy_search_content", query="retry failed", path=tmp_path)

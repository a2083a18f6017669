"""The six tools on one small library, as functions and over MCP."""

import hashlib
import subprocess

import pytest

import mcp_pdf_library

from helpers import all_pages, command, on_terminal, size_of, write_tree
from library.support import counts, every_item, pdf, places, warned


def id_of(shelf, name):
    return hashlib.sha256((shelf.folder / name).read_bytes()).hexdigest()[:16]


def test_a_hit_is_a_whole_citation(ask, shelf):
    guide = id_of(shelf, "guide.pdf")
    assert ask("search", query="When does the swarm leave?") == {
        "query": "When does the swarm leave?",
        "warnings": [
            "Unread documents: 2 (with scanned pages, which need --ocr: 1; could not be read: 1). "
            "See list_documents."
        ],
        "total_results": 1,
        "results": [
            {
                "document_id": guide,
                "document_path": str(shelf.folder / "guide.pdf"),
                "document_title": "A Guide to Bees",
                "page_number": 3,
                "page_label": "1",
                "heading": "Contents",
                "chunk_id": f"{guide}:page:3",
                "snippet": "A swarm leaves the hive in spring. The old queen flies with the swarm.",
                "score": 1.0,
            }
        ],
    }


def test_a_chunk_is_the_whole_page(ask, shelf):
    page = ask("get_snippet", chunk_id=f"{id_of(shelf, 'guide.pdf')}:page:2")
    assert page["text"] == "Preface. Bees are kept for honey."
    assert (page["page_label"], page["char_offset"], page["char_length"]) == ("ii", 0, 33)


def test_listing(ask):
    result = ask("list_documents")
    assert result["total"] == 5
    assert [(d["title"], d["pages"], d["status"]) for d in result["documents"]] == [
        ("A Guide to Bees", 4, "indexed"),
        ("ledger", 120, "indexed"),
        ("Chess", 2, "indexed"),
        ("receipt", 1, "ocr_required"),
        ("torn", 0, "error"),
    ]
    assert every_item(ask, "list_documents", "documents", limit=3) == result["documents"]
    failed = ask("list_documents", status="error")
    assert failed["total"] == 1 and "damaged" in failed["documents"][0]["error"]


def test_metadata(ask, shelf):
    content = (shelf.folder / "guide.pdf").read_bytes()
    result = ask("get_document_metadata", document_id=id_of(shelf, "guide.pdf"))
    assert result == result | {
        "title": "A Guide to Bees",
        "author": "The Apiary Society",
        "created": "2023-01-20T16:49:27+01:00",
        "modified": "2024-02-29",
        "pages": 4,
        "size": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
        "status": "indexed",
        "paths": [str(shelf.folder / name) for name in ("guide.pdf", "old/guide copy.pdf")],
    }


def test_statistics(ask, shelf):
    result = ask("get_statistics", thorough=True)
    expected = {"documents": 5, "pages": 127, "duplicates": 1, "scans": 1, "failures": 1}
    assert result == result | expected | {"integrity": "ok"}
    assert result["index_size"] == shelf.database.stat().st_size
    assert result["last_run"]["started"] <= result["last_run"]["finished"]


def test_a_second_run_skips_everything_and_recalls_the_gaps(ask):
    result = ask("index_documents")
    assert counts(result) == {"skipped": 6} and result["details"] == []
    assert "--ocr" in warned(result) and "could not be read: 1" in warned(result)


def test_search_in_one_document(ask, shelf):
    result = ask("search", query="queen", document_id=id_of(shelf, "notes/Chess.PDF"))
    assert places(result) == [("Chess.PDF", 1)] and result["total_results"] == 1


def test_finding_nothing_says_what_was_not_seen(ask):
    result = ask("search", query="marmalade")
    assert (result["results"], result["total_results"]) == ([], 0)
    assert "No page has: marmalade" in warned(result) and "scanned pages" in warned(result)


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("get_snippet", {"chunk_id": "3"}, "<document_id>:page:<page_number>"),
        ("get_snippet", {"chunk_id": "abc:page:1"}, "Take an id from search"),
        ("get_snippet", {"chunk_id": "{guide}:page:0"}, "from 1 to 4"),
        ("get_snippet", {"chunk_id": "{guide}:page:5"}, "from 1 to 4"),
        ("get_snippet", {"chunk_id": "{torn}:page:1"}, "Get a new copy"),
        ("get_document_metadata", {"document_id": "gide.pdf"}, "list_documents"),
        ("search", {"query": "bees", "document_id": "abc"}, "list_documents"),
        ("search", {"query": "bees", "document_id": "{torn}"}, "Get a new copy"),
        ("search", {"query": "bees", "min_score": "50"}, "between 0 and 1"),
    ],
)
@pytest.mark.simple
def test_errors_say_what_to_do(shelf, tool, arguments, advice):
    ids = {name: id_of(shelf, f"{name}.pdf") for name in ("guide", "torn")}
    filled = {name: value.format(**ids) for name, value in arguments.items()}
    assert advice in shelf(tool, **filled)["error"]


@pytest.mark.parametrize("tool", mcp_pdf_library.server.tools)
@pytest.mark.simple
def test_awkward_values_never_break_a_tool(shelf, tool):
    guide = id_of(shelf, "guide.pdf")
    usual = {"query": "queen", "chunk_id": f"{guide}:page:1", "document_id": guide}
    fields = mcp_pdf_library.server.tools[tool].schema["properties"]
    texts = ["", " ", "\0", "\n", "-x", "\ud800", "'\"", "é" * 100_000, f"{guide}:page:{'9' * 99}"]
    for name in fields:
        for value in [*texts, -1, 0, 1, 2**53, 2**64, 1e-320, 0.5, [], {}, None, False]:
            arguments = {key: usual[key] for key in fields if key in usual} | {name: value}
            result = shelf(tool, **arguments)
            error = result.get("error", "")
            assert "Internal error" not in error and "Cannot use" not in error, arguments
    assert "error" not in shelf(tool, **{key: usual[key] for key in fields if key in usual})


@pytest.mark.mcp
def test_replies_keep_to_the_budget_and_lose_nothing(library):
    text = "\n".join(f'Line "{n}" of a long page about moths.' for n in range(100))
    write_tree(library.folder, {f"{n}.pdf": pdf(text, f"moths {n}") for n in range(30)})
    with library.serve(env={"MCP_MAX_REPLY_CHARS": 1500}) as session:

        def bounded(tool, **arguments):
            result = session(tool, **arguments)
            assert size_of(result) <= 1500 and "were cut" not in warned(result)
            return result

        run = bounded("index_documents")
        assert run["indexed"] == 30 and "only some of 30 files" in warned(run)
        hits = every_item(bounded, "search", "results", query="moths", max_results=0)
        assert hits == library("search", query="moths", max_results=0)["results"]
        assert len(hits) == 60
        chunk = f"{hits[0]['document_id']}:page:1"
        assert "".join(all_pages(bounded, "get_snippet", "text", chunk_id=chunk)) == text


@pytest.mark.mcp
def test_the_tool_list_is_small(served_shelf):
    tools = served_shelf.tools()
    assert len(tools) == 6 and all(len(tool.description) < 1_200 for tool in tools)
    assert size_of([tool.model_dump(exclude_none=True, by_alias=True) for tool in tools]) < 4_700


@pytest.mark.cli
def test_a_cli_search_loads_no_heavy_library(shelf):
    python, *words = command(mcp_pdf_library, *shelf.flags, "search", "queen")
    done = subprocess.run([python, "-X", "importtime", *words], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in loaded and not loaded & {"mcp", "pymupdf", "yaml", "numpy", "onnxruntime"}


@pytest.mark.cli
def test_a_terminal_gets_readable_text(library):
    write_tree(library.folder, {"a.pdf": pdf("Otters hold hands."), "b.pdf": b""})
    otters, path = id_of(library, "a.pdf"), library.folder / "a.pdf"
    for words, expected in [
        (["index"], ["[####################] 2/2 files", "indexed      a.pdf", "is empty"]),
        (["search", "otter"], [f"1.00 {path}, page 1", "\n     Otters hold hands.\n"]),
        (["snippet", f"{otters}:page:1"], ["\n\nOtters hold hands.\n"]),
        (["list"], [f"{otters}  indexed          1 pages  {path}", "2 of 2 documents"]),
        (["metadata", otters], [f"paths           {path}\n"]),
        (["stats"], ["integrity       ok\n"]),
    ]:
        output = on_terminal(mcp_pdf_library, *library.flags, *words)
        assert all(text in output for text in expected), output


@pytest.mark.mcp
def test_a_cited_label_opens_its_page(served_shelf, mcp):
    hits = served_shelf("search", query="honey")["results"]
    assert {hit["page_label"] for hit in hits} == {"ii", "2"}
    for hit in hits:
        cited = {"file": hit["document_path"], "pages": hit["page_label"], "format": "plain"}
        page = mcp("extract_pdf_pages", **cited)
        assert page["pages_extracted"] == [hit["page_number"] - 1]
        assert hit["snippet"] in page["content"]

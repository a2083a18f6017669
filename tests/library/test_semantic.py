"""Search by meaning: with the real model, and with none to be had."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy
import pytest
from huggingface_hub import constants, hf_hub_download

import mcp_pdf_library

from helpers import command, run_cli, wait_until, write_tree
from library.support import Library, counts, every_item, pdf, places, warned

SEMANTIC = {"semantic": True}
# Read before the tests move XDG_CACHE_HOME, so that the model is downloaded once for all runs.
HUB_CACHE = constants.HF_HUB_CACHE
MODEL = mcp_pdf_library.DEFAULT_MODEL
REVISION = mcp_pdf_library.PINNED_REVISIONS[MODEL]
PAGES = [
    "The physician prescribed antibiotics against the infection.",
    "Knead the dough, let it rise, and bake it in a hot oven.",
    "The automobile needs new tyres and fresh engine oil.",
    "Part XK-4471 is sold out.",
    "",
]


def with_model(test):
    return pytest.mark.slow(pytest.mark.usefixtures("hub_cache")(test))


@pytest.fixture(scope="module")
def hub_cache():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", HUB_CACHE)
        yield


@pytest.fixture(scope="module")
def embedded(tmp_path_factory, hub_cache):
    root = tmp_path_factory.mktemp("embedded")
    files = {"a.pdf": pdf(*PAGES), "b.pdf": pdf("A loaf is made of flour, yeast and water.")}
    library = Library(write_tree(root / "pdfs", files), root / "index")
    result = library.cli("index_documents", "--semantic")
    assert counts(result) == {"indexed": 2} and not warned(result)
    return library


@pytest.fixture(scope="module")
def session(embedded):
    with embedded.serve("--semantic") as session:
        yield session


@with_model
@pytest.mark.mcp
@pytest.mark.parametrize("mode", ["auto", "semantic"])
def test_a_paraphrase_finds_its_page(session, mode):
    for query, page in [("doctor gave medicine", 1), ("car maintenance", 3), ("XK-4471", 4)]:
        result = session("search", query=query, mode=mode)
        assert places(result) == [("a.pdf", page)] and result["total_results"] == 1
        assert result["results"][0]["snippet"] == PAGES[page - 1]
        assert "incomplete" not in warned(result)


@with_model
@pytest.mark.mcp
def test_meaning_stays_out_where_it_is_not_wanted(session):
    assert places(session("search", query="car maintenance", mode="keyword")) == []
    assert places(session("search", query='"car maintenance"')) == []
    assert places(session("search", query="car maintenance", min_score=0.5)) == []
    assert places(session("search", query="quantum chromodynamics")) == []
    assert places(session("search", query="baking bread", path="b.pdf")) == [("b.pdf", 1)]


@with_model
@pytest.mark.mcp
def test_pages_with_the_words_come_before_paraphrases_and_page_alike(session):
    hits = session("search", query="bake dough")["results"]
    assert places({"results": hits}) == [("a.pdf", 2), ("b.pdf", 1)]
    assert hits[0]["score"] == 1 and 0 < hits[1]["score"] < 0.5
    assert every_item(session, "search", "results", query="bake dough", max_results=1) == hits


@with_model
@pytest.mark.simple
def test_meaning_reaches_the_end_of_a_page_also_after_format_2(library):
    minutes = "The board met in the spring and went through the accounts of the year.\n" * 16
    illness = f"{PAGES[0]}\nThe nurse brought the pills to the ward of the hospital.\n" * 5
    write_tree(library.folder, {"a.pdf": pdf(minutes + minutes, minutes + illness)})
    library("index_documents", options=SEMANTIC)
    made = library.sql("SELECT * FROM vectors")
    query = "doctor gave medicine"
    assert places(library("search", query=query, options=SEMANTIC)) == [("a.pdf", 2)]

    library.sql("UPDATE vectors SET passages = NULL")
    old = library("search", query="directors reviewed annual finances", options=SEMANTIC)
    assert places(old)[0] == ("a.pdf", 1) and "incomplete" not in warned(old)
    library("index_documents", options=SEMANTIC)
    assert library.sql("SELECT * FROM vectors") == made


@pytest.mark.simple
@pytest.mark.parametrize("word", ["honey ", "мёд ", "蜂蜜", "pneumonoultramicroscopic "])
@pytest.mark.parametrize("size", [0, 590, 610, 2_000, 4_700])
def test_passages_hold_the_whole_page_in_even_parts(word, size):
    text = word * (size // len(word.encode()))
    passages = mcp_pdf_library.page_passages(text)
    assert "".join(passages).replace(" ", "") == text.replace(" ", "")
    assert all(150 < len(passage.encode()) < 700 for passage in passages)


@pytest.mark.simple
def test_signs_alone_tell_the_nearest_passage():
    vectors = numpy.random.default_rng(1).normal(size=(3, 1_003))
    vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True)
    signs = numpy.packbits(vectors[:2] > 0, axis=1).tobytes()
    for query, cosine in [(vectors[1], 1), (0.6 * vectors[0] + 0.8 * vectors[2], 0.6)]:
        found = mcp_pdf_library.best_passage_similarity(signs, query)
        assert found == pytest.approx(cosine, abs=0.07)


@with_model
@pytest.mark.mcp
def test_a_server_fills_vectors_in_and_follows_changes(library):
    write_tree(library.folder, {"a.pdf": pdf(PAGES[0])})
    with library.serve("--semantic") as session:
        for text, query, stale in [(PAGES[0], "doctor", "car"), (PAGES[2], "car", "doctor")]:
            write_tree(library.folder, {"a.pdf": pdf(text)})
            session("index_documents")
            wait_until(lambda: session("get_statistics")["pages_with_vectors"] == 1)
            assert places(session("search", query=query)) == [("a.pdf", 1)]
            assert places(session("search", query=stale)) == []


@with_model
@pytest.mark.cli
def test_vectors_resume_after_a_kill(library):
    write_tree(library.folder, {"a.pdf": pdf(*[f"{PAGES[1]} Leaf {n}.\n" * 4 for n in range(400)])})
    library("index_documents")
    with subprocess.Popen(command(mcp_pdf_library, *library.flags, "--semantic", "index")) as run:
        wait_until(lambda: library.sql("SELECT 1 FROM vectors"))
        run.kill()
    kept = len(library.sql("SELECT 1 FROM vectors"))
    result = library.cli("search", "--semantic", query="dough")
    assert f"incomplete: {kept} of 400" in warned(result) and result["total_results"] == 400
    library.sql("UPDATE vectors SET vector = zeroblob(384)")
    library.cli("index_documents", "--semantic")
    assert library.sql("SELECT count(*), sum(vector = zeroblob(384)) FROM vectors") == [(400, kept)]


@with_model
@pytest.mark.cli
def test_a_model_in_a_folder_needs_no_hub_and_shares_the_vectors(embedded, tmp_path):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(MODEL, name, revision=REVISION), tmp_path / Path(name).name)
    words = [*embedded.flags, "--semantic", "--model", tmp_path, "search", "car maintenance"]
    done = run_cli(mcp_pdf_library, *words, env=without_hub(tmp_path))
    assert places(json.loads(done.stdout)) == [("a.pdf", 3)]


@with_model
@pytest.mark.cli
def test_the_model_survives_another_program_moving_main(embedded, tmp_path):
    name = f"models--{MODEL.replace('/', '--')}"
    copy = shutil.copytree(Path(HUB_CACHE, name), tmp_path / "hub" / name, symlinks=False)
    write_tree(copy, {"refs/main": "0" * 40})
    words = [*embedded.flags, "--semantic", "search", "car maintenance"]
    done = run_cli(mcp_pdf_library, *words, env=without_hub(tmp_path))
    assert places(json.loads(done.stdout)) == [("a.pdf", 3)]


@with_model
@pytest.mark.simple
def test_progress_never_passes_its_total_when_vectors_follow(library):
    write_tree(library.folder, {"a.pdf": pdf(*PAGES)})
    mcp_pdf_library.configure([str(library.folder)], str(library.index), semantic=True)
    reports = []
    with mcp_pdf_library.running(mcp_pdf_library.Call(lambda *report: reports.append(report))):
        mcp_pdf_library.LIBRARY.index(force=False, confirm_root=False)
    assert reports[-1][2].startswith("Vectors")
    assert all(0 <= done <= total == 100 for done, total, _ in reports)


def without_hub(folder):
    return {"HF_HUB_CACHE": folder / "hub", "HF_HUB_OFFLINE": 1}


@pytest.mark.mcp
def test_with_no_network_search_goes_on_by_keyword_and_says_why(library):
    write_tree(library.folder, {"a.pdf": pdf("apple")})
    library("index_documents")
    with library.serve("--semantic", env=without_hub(library.index)) as session:
        wait_until(lambda: "Cannot download the model" in warned(session("search", query="apple")))
        result = session("search", query="apple", mode="semantic")
        assert places(result) == [("a.pdf", 1)] and "keyword only" in warned(result)
        assert not warned(session("search", query="apple", mode="keyword"))


@pytest.mark.simple
@pytest.mark.parametrize("files", [{}, {"tokenizer.json": "{}", "model.onnx": "no model"}])
def test_a_folder_that_holds_no_model_costs_only_meaning(library, files):
    write_tree(library.folder, {"a.pdf": pdf("apple")})
    options = SEMANTIC | {"model": os.fspath(write_tree(library.index / "model", files))}
    result = library("index_documents", options=options)
    assert counts(result) == {"indexed": 1} and "Cannot load the model" in warned(result)
    result = library("search", query="apple", options=options)
    assert places(result) == [("a.pdf", 1)] and "keyword only" in warned(result)

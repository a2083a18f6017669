"""Flags and the YAML file."""

import json
import shutil

import pytest

import mcp_pdf_library
from mcp_pdf_library import Config, ToolError, configure

from helpers import ROOT, call_function, run_cli, write_tree
from library.support import Scan, counts, pdf, places, warned

pytestmark = pytest.mark.simple


def configured(folder, content, **flags):
    configure(config=str(write_tree(folder, {"config.yaml": content}) / "config.yaml"), **flags)
    return mcp_pdf_library.LIBRARY.config


@pytest.mark.parametrize(
    "content",
    [
        "library_paths:\n  - bücher\n",
        "library_paths: bücher",
        "\ufefflibrary_paths:\r\n- ./bücher/\r\n",
        "library_paths: [bücher]\n".encode("utf-16"),
        "---\nlibrary_paths: ['~/bücher']  # mine\nindex_path:\nsearch:\n  # max_results: 5\n",
        "library_paths: bücher\nsearch: {max_results: '20', min_score: 0.0}",
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, monkeypatch, content):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert configured(tmp_path, content) == Config([tmp_path / "bücher"])


def test_the_example_holds_the_defaults_and_every_key(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    text = (ROOT / "config.example.yaml").read_text()
    assert configured(tmp_path, text) == Config([tmp_path / "Documents/papers"])
    assert all(f"{key.rpartition('.')[2]}:" in text for key in mcp_pdf_library.CONFIG_KEYS)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "library_paths"),
        ("library_paths: []", "library_paths"),
        ("library_paths: ['']", "library_paths"),
        ("library_paths: {a: b}", "library_paths"),
        ("library_paths: [a, [b]]", "library_paths[1]"),
        ("library_path: a", "Unknown key library_path. The keys are: library_paths"),
        ("max_results: 5", "Unknown key max_results"),
        ("7: a", "Unknown key 7"),
        ("extraction: {ocr: true}", "Unknown key extraction.ocr"),
        ("extraction: true", "extraction is a section"),
        ("extraction: {enable_ocr: maybe}", "extraction.enable_ocr"),
        ("extraction: {ocr_language: no}", "extraction.ocr_language"),
        ("file_types: [pdf, exe]", "Give all, or some of: pdf, docx"),
        ("file_types: []", "file_types"),
        ("search: {model: ''}", "model"),
        ("index_path: 2024-01-01", "index_path"),
        ("search: {max_results: -1}", "search.max_results"),
        ("search: {min_score: 2}", "search.min_score"),
        ("search: {min_score: .nan}", "search.min_score"),
        ("library_paths:\n\t- a", "line 2"),
        ('library_paths: "C:\\Users"', "line 1"),
        ("- a", "key: value"),
        ("library_paths: !!python/name:os.getcwd", "YAML"),
        (b"library_paths: b\xfccher", "YAML"),
    ],
)
def test_a_bad_file_is_told_by_its_key(tmp_path, content, named):
    with pytest.raises(ToolError) as caught:
        configured(tmp_path, content)
    assert named in str(caught.value) and "config.yaml" in str(caught.value)


def test_a_missing_file_stops_the_server_with_a_message(tmp_path):
    done = run_cli(mcp_pdf_library, "--config", tmp_path / "none.yaml")
    assert (done.returncode, done.stdout) == (1, "")
    assert "none.yaml" in json.loads(done.stderr)["error"]


def test_flags_win_and_are_relative_to_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "library_paths: a\nindex_path: b\nextraction: {enable_ocr: false, ocr_language: deu}"
    config = configured(tmp_path / "etc", text, library=["c"], index="d", ocr=True)
    assert config == Config([tmp_path / "c"], tmp_path / "d", enable_ocr=True, ocr_language="deu")


def test_settings_take_effect(tmp_path):
    files = {"a.pdf": pdf("red fox", "red fox", "red fox", "red"), "b.pdf": pdf(Scan("fox"))}
    write_tree(tmp_path / "pdfs", files)
    text = "library_paths: pdfs\nsearch: {max_results: 2, min_score: 0.5}\n"
    configured(tmp_path, text + "extraction: {detect_scans: false}")
    assert counts(call_function("index_documents")) == {"indexed": 2}
    result = call_function("search", query="red fox")
    assert (len(result["results"]), result["total_results"]) == (2, 3)
    assert len(call_function("search", query="red fox", max_results=0, min_score=0)["results"]) == 4
    configured(tmp_path, text)
    assert call_function("get_statistics")["ocr_required"] == 1


@pytest.mark.needs("tesseract")
def test_a_missing_ocr_language_lists_the_installed_ones(tmp_path):
    configured(tmp_path, "library_paths: .\nextraction: {enable_ocr: yes, ocr_language: xyz}")
    assert "'xyz'. Install it, or use one of: " in warned(call_function("index_documents"))


def test_each_set_of_folders_has_its_own_index(tmp_path):
    one = str(write_tree(tmp_path / "one", {"a.pdf": pdf("apple")}))
    two = str(shutil.copytree(one, tmp_path / "two"))
    configure([one, two])
    assert counts(call_function("index_documents")) == {"indexed": 1, "duplicates": 1}
    configure([two, f"{one}/", two])
    assert places(call_function("search", query="apple")) == [("a.pdf", 1)]
    configure([one])
    assert "Call index_documents" in call_function("search", query="apple")["error"]


def test_a_server_without_a_library_says_what_to_do(call):
    assert "--library" in call("index_documents")["error"]
    assert "--library" in call("search", query="apple")["error"]

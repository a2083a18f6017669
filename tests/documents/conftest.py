from functools import partial

import pytest

from documents import office_samples
from documents.samples import write_manual


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    return write_manual(tmp_path_factory.mktemp("manuals") / "manual.pdf")


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A folder with a Word report, a contract, a deck and a workbook."""
    folder = tmp_path_factory.mktemp("office")
    office_samples.write_report(folder / "report.docx")
    office_samples.write_contract(folder / "contract.docx")
    office_samples.write_deck(folder / "deck.pptx")
    office_samples.write_workbook(folder / "sales.xlsx")
    return folder


@pytest.fixture
def search(call):
    def run(query, path, **arguments):
        return call("fuzzy_search_documents", fuzzy_filter=query, path=path, **arguments)

    return run


@pytest.fixture
def found(search):
    """One key of each match."""

    def values(query, path, key="file", **arguments):
        return [match.get(key) for match in search(query, path, **arguments)["matches"]]

    return values


@pytest.fixture
def only(search):
    """The only line that holds a phrase, less the keys that every match has."""

    def match(phrase, path):
        result = search("'" + phrase.replace(" ", r"\ "), path)
        assert "warnings" not in result
        (found,) = result["matches"]
        return {k: v for k, v in found.items() if k not in ("file", "line", "match_text")}

    return match


@pytest.fixture
def read(call):
    return partial(call, "read_document")

import pytest

import mcp_pdf_library

from helpers import ways, write_tree
from library.support import Library, Scan, pdf

GUIDE_LABELS = [
    {"startpage": 0, "style": "r", "firstpagenum": 1},
    {"startpage": 2, "style": "D", "firstpagenum": 1},
]
GUIDE_METADATA = {
    "title": "A Guide to Bees",
    "author": "The Apiary Society",
    "creationDate": "D:20230120164927+01'00'",
    "modDate": "D:20240229",
}


@pytest.fixture(autouse=True)
def no_library_afterwards():
    yield
    mcp_pdf_library.configure()


@pytest.fixture
def library(tmp_path):
    (tmp_path / "pdfs").mkdir()
    return Library(tmp_path / "pdfs", tmp_path / "index")


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    """An indexed library with one file of each kind. Tests only read it."""
    root = tmp_path_factory.mktemp("shelf")
    guide = pdf(
        "Contents",
        "Preface. Bees are kept for honey.",
        "A swarm leaves the hive in spring.\nThe old queen flies with the swarm.",
        "Honey is harvested in summer, when the hive is heavy.",
        labels=GUIDE_LABELS,
        metadata=GUIDE_METADATA,
    )
    files = {
        "guide.pdf": guide,
        "old/guide copy.pdf": guide,
        "notes/Chess.PDF": pdf("The queen moves any distance.", "How to castle."),
        "ledger.pdf": pdf(*[f"Ledger entry {n}. " + "paid " * (n % 7) for n in range(1, 121)]),
        "receipt.pdf": pdf(Scan("Seven jars of marmalade")),
        "torn.pdf": b"%PDF-1.7\nnothing more",
    }
    shelf = Library(write_tree(root / "pdfs", files), root / "index")
    shelf("index_documents")
    return shelf


@pytest.fixture(scope="session")
def served_shelf(shelf):
    with shelf.serve() as session:
        yield session


@pytest.fixture(params=ways("simple", "mcp"))
def ask(request, shelf):
    """Runs the test twice on the shelf: on the functions, and over MCP."""
    if request.param == "mcp":
        return request.getfixturevalue("served_shelf")
    return shelf

import pytest

from documents.samples import write_manual

READERS = ["embedded", pytest.param("rga", marks=pytest.mark.needs("rga", "pdftotext", "pandoc"))]


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    return write_manual(tmp_path_factory.mktemp("manuals") / "manual.pdf")


@pytest.fixture(params=READERS)
def reader(request, monkeypatch):
    """Runs a test with each reader. It binds servers and commands that the test starts itself."""
    if request.param == "embedded":
        monkeypatch.setenv("RGA_PATH", "/no/such/rga")
    return request.param

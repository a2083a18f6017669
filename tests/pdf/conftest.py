import pytest

from documents.samples import write_manual
from pdf.pages import together, write_pages


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    return write_manual(tmp_path_factory.mktemp("manuals") / "manual.pdf")


@pytest.fixture
def paint(tmp_path):
    """Writes a PDF with a page for each painter."""
    return lambda *painters: write_pages(tmp_path / "painted.pdf", *painters)


@pytest.fixture
def markdown(mcp, paint):
    """The Markdown of one page on which all the painters worked, less its heading."""

    def convert(*painters):
        file = paint(together(*painters))
        result = mcp("extract_pdf_pages", file=file, pages="1")
        assert "warnings" not in result
        return result["content"].partition("\n\n")[2]

    return convert

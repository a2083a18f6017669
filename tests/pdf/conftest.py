import pytest

from documents.samples import write_manual


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    return write_manual(tmp_path_factory.mktemp("manuals") / "manual.pdf")

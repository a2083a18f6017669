import pytest

from code_search.projects import PROJECT
from helpers import write_tree


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """No test may change it."""
    return write_tree(tmp_path_factory.mktemp("code search"), PROJECT)

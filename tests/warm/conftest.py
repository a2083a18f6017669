import pytest

from warm.support import big_tree, warm_servers


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    """A home folder of the tests' own, for the user's ignore rules."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        yield folder


@pytest.fixture(scope="package")
def warm(tmp_path_factory, home):
    with warm_servers(tmp_path_factory.mktemp("programs")) as servers:
        yield servers


@pytest.fixture(scope="package")
def without_notices(tmp_path_factory, home):
    with warm_servers(tmp_path_factory.mktemp("programs"), MCP_INDEX_NOTICES=0) as servers:
        yield servers


@pytest.fixture
def root(tmp_path):
    return big_tree(tmp_path / "parent/root", {"src/a.c": "needle\n", "src/b.c": "hay\n"})

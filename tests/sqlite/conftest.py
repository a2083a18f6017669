import shutil

import pytest

import mcp_sqlite_server

from helpers import call_function, serve, ways
from sqlite.support import SHOP, build


@pytest.fixture(scope="session")
def shop_template(tmp_path_factory):
    return build(tmp_path_factory.mktemp("template") / "shop.db", SHOP)


@pytest.fixture
def shop(shop_template, tmp_path):
    return shutil.copy(shop_template, tmp_path / "shop.db")


@pytest.fixture(scope="session")
def writer(private_cache):
    """A server in write mode, on stdio."""
    with serve(mcp_sqlite_server, "--allow-writes") as session:
        yield session


@pytest.fixture(params=ways("simple", "mcp"))
def write(request, monkeypatch):
    """As `call`, in write mode."""
    if request.param == "mcp":
        return request.getfixturevalue("writer")
    monkeypatch.setenv("MCP_SQLITE_ALLOW_WRITES", "true")
    return call_function

import shutil

import pytest

from history.repositories import write_shop


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """No test may change it."""
    return write_shop(tmp_path_factory.mktemp("history") / "My Shop")


@pytest.fixture
def own_shop(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "My Shop")

"""The error for a path that does not exist names the one that was probably meant."""

import pytest

from mcp_personal.core.errors import ToolError
from mcp_personal.system.paths import existing_path

from helpers import write_tree

pytestmark = pytest.mark.simple
MEANT = "Reports/sales 2024.csv"


def refusal(path):
    with pytest.raises(ToolError) as error:
        existing_path(str(path))
    return str(error.value)


@pytest.mark.parametrize("typed", ["Reports/sales_2024.csv", "reprots/SALES 2024.cvs"])
def test_each_name_is_mended(tmp_path, typed):
    write_tree(tmp_path, {MEANT: "", "Reports/costs.csv": ""})
    assert refusal(tmp_path / typed).endswith(f"Did you mean {tmp_path / MEANT}?")


@pytest.mark.parametrize("typed", ["Reports/wombat.csv", "Reprots/wombat", f"{MEANT}/inside"])
def test_nothing_is_guessed_from_afar(tmp_path, typed):
    write_tree(tmp_path, {MEANT: ""})
    assert "Check its spelling" in refusal(tmp_path / typed)


@pytest.mark.posix
def test_no_name_comes_from_outside_the_allowed_folders(tmp_path, monkeypatch):
    write_tree(tmp_path, {"outside/secret.txt": "", "inside/a": ""})
    (tmp_path / "inside/linked").symlink_to(tmp_path / "outside")
    monkeypatch.setenv("MCP_FOLDERS", str(tmp_path / "inside"))
    assert "Did you mean" not in refusal(tmp_path / "inside/linkde/secrte.txt")
    assert "Did you mean" not in refusal(tmp_path / "inside/linkde/secret.txt")

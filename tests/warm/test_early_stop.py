"""Under --totals at-least, a server with an index reads only the first of its candidates."""

import pytest

from mcp_personal.search.programs.rg import FIRST_PART_FILES

from warm.support import big_tree, warm_servers

pytestmark = pytest.mark.mcp


def test_it_stops_early_and_equals_a_cold_search(tmp_path, monkeypatch):
    count = 3 * FIRST_PART_FILES
    files = {f"src/{number:03}.c": "needle\n" for number in range(count)}
    files |= {f"pad/{number}": "padding\n" for number in range(2_100)}
    late_nul = b"needle\n" * 2_000 + b"\0"
    root = big_tree(tmp_path / "root", files | {"a.bin": b"\0needle\n", "z.log": late_nul})
    (root / "z.c").write_text("needle\n")
    (root / "z2.c").hardlink_to(root / "z.c")  # Every search reads these, ahead of their turn.
    monkeypatch.setenv("MCP_TOTALS", "at-least")
    with warm_servers(tmp_path / "programs", MCP_TOTALS="at-least") as warm:
        warm.watch(root)
        search = {"query": "needle", "path": root, "limit": 5}
        result, was_warm = warm.compare("search_content", **search)
        assert was_warm and result["files_with_matches"] == "at least 6"
        assert "z.log matches" in result["warnings"][0]
        assert not any(f"src/{count - 1}.c" in command for command in warm.commands)
        for offset in (FIRST_PART_FILES - 5, FIRST_PART_FILES, count - 2):
            result, _ = warm.compare("search_content", **search, offset=offset)
            assert result["matches"][0]["file"] == f"{root}/src/{offset}.c"
        assert result["files_with_matches"] == count + 2

        # Most files hold this, too many to name them all.
        search = {"query": "padding", "path": root}
        result, was_warm = warm.compare("search_content", **search)
        assert was_warm and result["lines_with_matches"] == "at least 51"
        result, _ = warm.compare("search_content", **search, offset=2_090)
        assert len(result["matches"]) == 10 and result["lines_with_matches"] == 2_100

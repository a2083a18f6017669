"""What the search tools do differently under --replies text."""

import pytest

import mcp_fd_server
import mcp_fuzzy_search

from helpers import serve, write_tree

pytestmark = pytest.mark.mcp


def test_matches_keep_their_indentation(tmp_path):
    write_tree(tmp_path, {"a": "if a:\n  if b:\n    needle  \n"})
    with serve(mcp_fuzzy_search, "--replies", "text") as call:
        for reply in [
            call.reply("search_content", query="needle", path=tmp_path),
            call.reply(
                "fuzzy_search_content", fuzzy_filter="needle", path=tmp_path, rg_flags="-B2"
            ),
        ]:
            assert "\n2-  if b:\n3:    needle" in reply.content[0].text


def test_a_ranked_list_shows_its_first_fifty_and_the_total(tmp_path):
    write_tree(tmp_path, {f"page{n}.txt": "" for n in range(70)})
    with serve(mcp_fd_server, "--replies", "text") as call:
        first = call.reply("filter_files", filter="txt", path=tmp_path).content[0].text
        every = call.reply("filter_files", filter="txt", path=tmp_path, limit=0).content[0].text
    assert (first.count(".txt"), every.count(".txt")) == (50, 70) and "total: 70" in first

"""The tool that finds code from a description."""

from typing import Annotated

from mcp_personal.code_search.query.questions import parse_question
from mcp_personal.code_search.results import show_found_code
from mcp_personal.code_search.searching import find_code_page
from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.replies.layouts import ByFile
from mcp_personal.core.text import Result
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.search.programs.walking import search_root
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import Place
from mcp_personal.system.paths import ConfirmRoot


@searcher(
    "find-code",
    "query",
    "path",
    example='"where is an expired token rejected" src',
    show=show_found_code,
    layout={"matches": ByFile(keeps_order=True)},
)
def find_code(
    query: Annotated[str, "What the code does, in words; add any names you know."],
    path: Place = ".",
    file_pattern: Annotated[str, "Glob, such as *.py."] = "",
    limit: Limit = 10,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find code from a description: "where is an expired token rejected?". Gives functions and
    sections, best first, the first three with their code. Start here when you know no exact name.
    """
    question = parse_question(query)
    scope = new_scope(search_root(path, confirm_root), file_pattern=file_pattern)
    return find_code_page(scope, question, offset, limit)

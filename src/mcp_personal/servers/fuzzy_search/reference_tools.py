"""The tool that lists who uses a name."""

from typing import Annotated, Literal

from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.replies.layouts import ByFile
from mcp_personal.core.text import Result
from mcp_personal.references.lookup import references_page, show_references
from mcp_personal.references.uses.use import UseFilter
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.search.programs.walking import search_root
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import Place
from mcp_personal.system.paths import ConfirmRoot

UseKind = Literal["", "call", "import", "subclass", "write", "other"]


@searcher(
    "references",
    "name",
    "path",
    example="Model.save src",
    show=show_references,
    layout={"matches": ByFile(keeps_order=True)},
)
def find_references(
    name: Annotated[str, "save, Model.save, app.py:42, or a file for its importers."],
    path: Place = ".",
    kind: Annotated[UseKind, "Only these uses."] = "",
    tests: Annotated[bool, "Include test files."] = True,
    depth: Annotated[int, "2 adds callers of callers; up to 5."] = 1,
    limit: Limit = 50,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """List who calls, imports, subclasses or writes a symbol. It follows imports and types, so
    other things of that name are left out. Undecided uses come last, marked unsure.
    """
    scope = new_scope(search_root(path, confirm_root))
    return references_page(scope, name, UseFilter(kind, tests), depth, offset, limit)

"""Help with a search that found nothing as typed: what its rules hid, and how to see it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from mcp_personal.core.calls import CALL, Call, running, time_limit, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import Result
from mcp_personal.search.files.traits import (
    has_cr_line_ends,
    has_document_name,
    is_binary_file,
    is_document_file,
)
from mcp_personal.search.late_nul import binary_match_warning
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.skipped import Advice, SkippedFiles

HINT_DEADLINE = Setting("MCP_HINT_TIMEOUT", 5)
WALK_FLAGS = {"hidden": "--hidden", "no_ignore": "--no-ignore", "follow_links": "--follow"}


def parameter_advice(switches: Sequence[str]) -> str:
    return "set " + " and ".join(f"{switch}=true" for switch in switches)


def flag_advice(parameter: str, switches: Sequence[str]) -> str:
    return f'add {parameter}="{" ".join(WALK_FLAGS[switch] for switch in switches)}"'


def match_page(
    searched: Path, matches: Iterable[object], offset: int, limit: int, **fields: object
) -> Result:
    """A page of matches. An empty one says where the search looked."""
    page = paged("matches", matches, offset, limit, **fields)
    return page if page["matches"] else page | {"searched": str(searched)}


@contextmanager
def looking_for_hints() -> Iterator[list[str]]:
    """Run a block that looks for hints, after the search itself has its answer.

    The block has a short deadline of its own, and its errors do not fail the call. The caller sees
    only the warnings that the block adds to the yielded list.
    """
    outer, hints = CALL.get(), list[str]()
    extra = Call(served=outer.served, began=outer.began)
    try:
        with running(extra), outer.on_stop(extra.stop), time_limit(HINT_DEADLINE):
            yield hints
    except (ToolError, OSError) as error:
        hints.append(f"Hidden, ignored and linked files were not all checked for a match. {error}")
    for hint in hints:
        warn(hint)


def explain_missing_text(
    scope: SearchScope, matching: Callable[[SearchScope], Iterable[str]], advice: Advice
) -> None:
    """Warn of where else a text may be. `matching` lists the files of a scope that hold it."""

    def matching_text_files(paths: Sequence[str]) -> Iterable[str]:
        return matching(scope.only([p for p in paths if not is_binary_file(scope.absolute(p))]))

    with looking_for_hints() as hints:
        files = documents = scope.named or []
        if not scope.named:
            skipped = SkippedFiles.of_scope(scope)
            hints += skipped.content_hints(matching_text_files, advice)
            hints += [] if hints else binary_match_hints(scope, matching)
            if hints:
                return
            files = skipped.listed()
            documents = skipped.noted("documents", lambda: filter(has_document_name, files))
        if document := next(filter(is_document_file, map(scope.absolute, documents)), None):
            hints.append(f"For documents such as {document}, use fuzzy_search_documents.")
        if not files:
            hints.append(
                f"No file under {scope.root} was searched. Check the file filters, such as "
                'file_pattern="*.py". Hidden and ignored files are skipped unless asked for.'
            )


def binary_match_hints(
    scope: SearchScope, matching: Callable[[SearchScope], Iterable[str]]
) -> list[str]:
    found = () if scope.binary else matching(replace(scope, binary=True))
    if not (file := min(filterfalse(is_document_file, map(scope.absolute, found)), default="")):
        return []
    return [binary_match_warning(file)]


def warn_of_cr_line_ends(file: str) -> None:
    if has_cr_line_ends(file):
        warn(f"{file} ends its lines with CR alone, so it was searched as one line.")


def check_line_ends(scope: SearchScope, matches: Iterable[Result]) -> Iterator[Result]:
    """The same matches, with a warning for each file whose lines rg could not tell apart."""
    for path in scope.named or []:
        warn_of_cr_line_ends(scope.absolute(path))
    for match in matches:
        if not scope.named and match.get("line", match.get("count")) == 1:
            warn_of_cr_line_ends(match["file"])
        yield match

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
from mcp_personal.search.files.traits import has_cr_line_ends, is_binary_file, is_document_file
from mcp_personal.search.late_nul import binary_match_warning
from mcp_personal.search.programs.patterns import absolute_path
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import Walk, sorted_paths

HINT_DEADLINE = Setting("MCP_HINT_TIMEOUT", 5)
SKIPPED_FILES_AT_ONCE = 500
SKIP_CAUSES = {"hidden": "hidden", "no_ignore": "ignored", "follow_links": "behind a link"}
WALK_FLAGS = {"hidden": "--hidden", "no_ignore": "--no-ignore", "follow_links": "--follow"}

# Says how a tool's caller switches on these fields of a Walk.
Advice = Callable[[Sequence[str]], str]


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


def skipped_match_hints(
    root: Path,
    walk: Walk,
    seen: Iterable[str],
    list_files: Callable[[Walk], Iterable[str]],
    matching: Callable[[Sequence[str]], Iterable[str]],
    advice: Advice,
) -> list[str]:
    """Name one match among the files that `walk` skipped. `seen` are the files that it listed."""
    known = set(seen)
    # Links in ignored folders stay unfollowed: a package manager's can multiply without end.
    for wider in (
        walk._replace(hidden=True, no_ignore=True),
        walk._replace(hidden=True, follow_links=True),
    ):
        if wider == walk:
            continue
        skipped = sorted_paths(path for path in list_files(wider) if path not in known)
        known.update(skipped)
        skipped.sort(key=lambda path: path.count("/"))
        for start in range(0, len(skipped), SKIPPED_FILES_AT_ONCE):
            batch = skipped[start : start + SKIPPED_FILES_AT_ONCE]
            if path := min(matching(batch), key=batch.index, default=None):
                switches = needed_switches(path, walk, wider, list_files)
                cause = " and ".join(SKIP_CAUSES[switch] for switch in switches)
                file = absolute_path(root, path)
                return [f"{file} matches, but is {cause}. To include it, {advice(switches)}."]
    return []


def needed_switches(
    path: str, walk: Walk, wider: Walk, list_files: Callable[[Walk], Iterable[str]]
) -> list[str]:
    """Name the options, such as `hidden`, that the caller must set for a walk to reach `path`."""
    is_hidden = not walk.hidden and "/." in f"/{path}"
    other = "follow_links" if wider.follow_links != walk.follow_links else "no_ignore"
    if not is_hidden:
        return [other]
    return ["hidden"] if path in list_files(walk._replace(hidden=True)) else ["hidden", other]


def explain_missing_text(
    scope: SearchScope, matching: Callable[[SearchScope], Iterable[str]], advice: Advice
) -> None:
    """Warn of where else a text may be. `matching` lists the files of a scope that hold it."""

    def list_files(walk: Walk) -> Iterator[str]:
        return replace(scope, walk=walk).files()

    def matching_text_files(paths: Sequence[str]) -> Iterable[str]:
        return matching(scope.only([p for p in paths if not is_binary_file(scope.absolute(p))]))

    with looking_for_hints() as hints:
        files = scope.named or sorted_paths(scope.files())
        if not scope.named:
            hints += skipped_match_hints(
                scope.root, scope.walk, files, list_files, matching_text_files, advice
            ) or binary_match_hints(scope, matching)
        if hints:
            return
        if document := next(filter(is_document_file, map(scope.absolute, files)), None):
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

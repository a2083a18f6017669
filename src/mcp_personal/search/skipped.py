"""Finds a match among the files that a walk left out: those hidden, ignored or behind a link."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, filterfalse
from pathlib import Path

from mcp_personal.search.programs.patterns import absolute_path
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import Walk, sorted_paths
from mcp_personal.search.warm.file_lists import WalkCommand
from mcp_personal.search.warm.keeper import layout_notes

SKIPPED_FILES_AT_ONCE = 1_000
SKIP_CAUSES = {"hidden": "hidden", "no_ignore": "ignored", "follow_links": "behind a link"}

# Says how a tool's caller switches on these fields of a Walk.
Advice = Callable[[Sequence[str]], str]
PathFilter = Callable[[Sequence[str]], Iterable[str]]


class SkippedFiles:
    """The files that wider walks add to `walk`, which listed those in `seen`.

    With the walk's `command`, a server keeps what is worked out here until a file comes or goes.
    """

    def __init__(
        self,
        root: Path,
        walk: Walk,
        seen: Iterable[str] | None,
        list_files: Callable[[Walk], Iterable[str]],
        command: WalkCommand | None = None,
    ) -> None:
        self.root, self.walk, self.list_files = root, walk, list_files
        kept = layout_notes(command) if command else None
        self.notes = {} if kept is None else kept
        self.seen = seen if kept is None else None  # It is older than kept notes may be.

    @staticmethod
    def of_scope(scope: SearchScope, seen: Iterable[str] | None = None) -> "SkippedFiles":
        command = scope.exact_command
        return SkippedFiles(
            scope.root, scope.walk, seen, lambda walk: replace(scope, walk=walk).files(), command
        )

    def noted(self, key: object, work_out: Callable[[], Iterable[str]]) -> list[str]:
        if key not in self.notes:
            self.notes[key] = sorted_paths(work_out())
        return self.notes[key]

    def listed(self) -> list[str]:
        """What the walk itself lists."""
        return self.noted(
            "listed", lambda: self.list_files(self.walk) if self.seen is None else self.seen
        )

    def groups(self) -> Iterator[tuple[Walk, list[str]]]:
        """Each wider walk, and the files that it is the first to reach."""
        earlier = [self.listed()]

        def added_by(wider: Walk) -> Iterable[str]:
            return filterfalse(set(chain(*earlier)).__contains__, self.list_files(wider))

        # Links in ignored folders stay unfollowed: a package manager's can multiply without end.
        for wider in (
            self.walk._replace(hidden=True, no_ignore=True),
            self.walk._replace(hidden=True, follow_links=True),
        ):
            if wider != self.walk:
                earlier.append(self.noted(wider, partial(added_by, wider)))
                yield wider, earlier[-1]

    def without_copies(self, paths: Sequence[str]) -> Iterator[str]:
        """Leave out the paths that lead, by a link, to a file that the walk lists."""
        real_folder, listed = cache(os.path.realpath), set(self.listed())
        root = os.path.join(self.root, "")
        for path in paths:
            folder, name = os.path.split(root + path)
            real = os.path.join(real_folder(folder), name)
            real = os.path.realpath(real) if os.path.islink(real) else real
            if real.removeprefix(root).replace(os.sep, "/") not in listed:
                yield path

    def name_hints(self, matching: PathFilter, advice: Advice) -> list[str]:
        """Name one file whose path matches."""
        for wider, paths in self.groups():
            if paths and (found := list(matching(paths))):
                return [self.hint(min(found, key=nearest_first), wider, advice)]
        return []

    def content_hints(self, matching: PathFilter, advice: Advice) -> list[str]:
        """Name one file whose content matches. The search stops soon after the first."""
        for wider, paths in self.groups():
            if wider.follow_links:
                paths = self.noted(("unread", wider), partial(self.without_copies, paths))
            paths = sorted(paths, key=nearest_first)
            for start in range(0, len(paths), SKIPPED_FILES_AT_ONCE):
                if found := list(matching(paths[start : start + SKIPPED_FILES_AT_ONCE])):
                    return [self.hint(min(found, key=nearest_first), wider, advice)]
        return []

    def hint(self, path: str, wider: Walk, advice: Advice) -> str:
        switches = self.needed_switches(path, wider)
        cause = " and ".join(SKIP_CAUSES[switch] for switch in switches)
        file = absolute_path(self.root, path)
        return f"{file} matches, but is {cause}. To include it, {advice(switches)}."

    def needed_switches(self, path: str, wider: Walk) -> list[str]:
        """Name the options, such as `hidden`, that the caller must set to reach `path`."""
        is_hidden = not self.walk.hidden and "/." in f"/{path}"
        other = "follow_links" if wider.follow_links != self.walk.follow_links else "no_ignore"
        if not is_hidden:
            return [other]
        with_hidden = self.list_files(self.walk._replace(hidden=True))
        return ["hidden"] if path in with_hidden else ["hidden", other]


def nearest_first(path: str) -> tuple[int, str]:
    return path.count("/"), path

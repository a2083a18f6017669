"""The files that a search with rg covers, and the one place where rg is run on them."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby, islice
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.search.files.traits import TEST_FILES, is_pdf_file, may_be_pdf
from mcp_personal.search.programs.patterns import absolute_path, globs_in
from mcp_personal.search.programs.slow_property import SlowProperty
from mcp_personal.search.programs.walking import (
    DEFAULT_WALK,
    Walk,
    excluded_globs,
    hide_outside_problems,
    inside_test,
    keep_paths,
)
from mcp_personal.search.warm.file_lists import CandidateFiles, FileList, WalkCommand
from mcp_personal.search.warm.keeper import candidate_files, kept_files, last_file_count
from mcp_personal.system.processes import program_output, split_records

# Windows allows 32,767 on a command line, and Linux 2 MB of arguments and pointers to them.
MAX_ARGUMENT_CHARS = 250_000 if sys.platform == "linux" else 30_000
FIRST_PART_FILES = 150  # rg reads these in about the time that it takes to start.
PART_ENDS = (FIRST_PART_FILES, 1_000, 5_000)
LARGE_TREE_FILES = 20_000
RG_FLAGS = """-i --ignore-case, -s --case-sensitive, -S --smart-case, -F --fixed-strings,
    -w --word-regexp, -x --line-regexp, -v --invert-match, -t --type=, -T --type-not=, -g --glob=,
    --iglob=, --type-list, --hidden, --no-ignore, -u --unrestricted, -L --follow, -d --max-depth=,
    --max-filesize=, -A --after-context=, -B --before-context=, -C --context=, --column,
    -o --only-matching, -l --files-with-matches, -c --count, -U --multiline, -P --pcre2"""
RG = (
    "--no-config",
    "--no-mmap",
    "--null",
    "--with-filename",
    "--path-separator=/",
    f"--type-add=test:{TEST_FILES}",
)


class FileFilters(NamedTuple):
    """The caller's own flags that choose files, as rg's arguments."""

    globs: Sequence[str] = ()
    types: Sequence[str] = ()
    limits: Sequence[str] = ()
    binary: bool = False


NO_FILTERS = FileFilters()


@dataclass(frozen=True)
class SearchScope:
    """The files that a search covers. Paths are relative to `root`, with `/` on every system."""

    root: Path
    walk: Walk = DEFAULT_WALK
    rules: Sequence[str] = ()  # What else the walk leaves out.
    choices: Sequence[Sequence[str]] = ((),)  # Sets of types or globs, which must all hold.
    named: Sequence[str] | None = None  # These files, in place of a walk.
    binary: bool = False  # Read on past a NUL byte.
    chosen: CandidateFiles | None = None  # Only these files of the walk are read.

    @cached_property
    def walk_arguments(self) -> list[str]:
        """rg's arguments for the walk.

        They hold only the first of `choices`, because in rg a matching glob overrules every other
        filter. `covers` checks the other choices.
        """
        return [*self.choices[0], *self.rules, *self.walk.words(self.root, "--glob=!"), "./"]

    @cached_property
    def walk_command(self) -> WalkCommand | None:
        """The command that lists the files, or None if the index could not keep that list fresh."""
        if self.named is not None or not self.walk.is_watchable(self.root):
            return None
        # An --iglob overrules the globs that keep rg out of hidden folders.
        if any(word.startswith(("--max-filesize", "--iglob")) for word in self.walk_arguments):
            return None
        return WalkCommand("rg", (*RG, "--files", *self.walk_arguments), self.root)

    @property
    def exact_command(self) -> WalkCommand | None:
        """`walk_command`, if it lists these files and no more."""
        return None if self.choices[1:] else self.walk_command

    def kept_list(self) -> FileList | None:
        """The files, if the server has them in memory."""
        return kept_files(self.exact_command) if self.exact_command else None

    def run(self, *args: str, feed: bytes = b"") -> Iterator[bytes]:
        if self.named is not None:
            options = [*RG, *args, "--text"] if self.binary else [*RG, *args]
            for batch in argument_batches(self.named):
                yield from program_output("rg", [*options, *batch], self.root, feed)
            return
        options = [*RG, *args, "--binary"] if self.binary else [*RG, *args]
        output = program_output("rg", [*options, *self.walk_arguments], self.root, feed)
        if self.walk.may_leave_folders():
            output = hide_outside_problems(output, self.root)
        yield from output

    def search(
        self, regexes: Sequence[str], *args: str, implied: Sequence[str] = ()
    ) -> Iterator[bytes]:
        """rg's output for lines that fit any of `regexes`. Check each path with `accepts`.

        A file with such a line also fits one of the `implied` regexes, which an index reads better.
        """
        feed = os.fsencode("".join(f"{regex}\n" for regex in regexes))
        if "--sort=path" not in args and (candidates := self.candidates(implied or regexes)):
            return self.run_on(candidates, *args, "--file=-", feed=feed)
        return self.run(*args, "--file=-", feed=feed)

    def candidates(self, regexes: Sequence[str]) -> CandidateFiles | None:
        """The files that could match, if the server has an index of them."""
        if self.chosen or not self.walk_command:
            return self.chosen
        return candidate_files(self.walk_command, regexes, past_nul=self.binary)

    def parts(self, regexes: Sequence[str]) -> Iterator[tuple["SearchScope", str | None]]:
        """Ever larger parts of the scope, for a search that may stop early. Each comes with the
        first path of those still to come. Without an index, the only part is the whole.

        Each part has all files that may be binary or unreadable, so that a search gives the same
        warnings wherever it stops.
        """
        start = ""
        for end in PART_ENDS if (walk := self.walk_command) else ():
            if not (found := walk and candidate_files(walk, regexes, self.binary, most=2 * end)):
                break
            is_last = len(found.named) < 2 * end
            named = [path for path in found.named[: None if is_last else end] if path >= start]
            part = replace(self, chosen=CandidateFiles(named, found.unsure))
            if is_last:
                yield part, None
                return
            yield part, (start := found.named[end])
        yield self, None

    def run_on(self, candidates: CandidateFiles, *args: str, feed: bytes) -> Iterator[bytes]:
        """Run rg on the candidates. It runs even with none, so that it reports a bad regex."""
        options = [*RG, *args, "--binary"] if self.binary else [*RG, *args]
        batches = list(argument_batches(candidates.named)) or [[]]
        if candidates.named or candidates.unsure:
            batches[0] += candidates.walk_to_unsure()
        else:  # A walk that meets no file. On Windows, rg cannot open the null device.
            batches[0] += ["--max-depth=0", "./"]
        for batch in batches:
            yield from program_output("rg", [*options, *batch], self.root, feed)

    def listing(self) -> Iterator[bytes]:
        """Each file as `./path`, ended by NUL."""
        output = self.run("--files")
        if not self.extra_tests:
            return output
        return keep_paths(output, lambda path: self.covers(path[2:]))

    def files(self) -> Iterator[str]:
        if self.walk_command and (kept := kept_files(self.walk_command)):
            return filter(self.covers, kept.paths) if self.extra_tests else iter(kept.paths)
        return (path[2:] for path in split_records(self.listing()))

    @SlowProperty
    def files_if_few(self) -> list[str] | None:
        """The files, unless they are so many that one more pass over them is worth avoiding."""
        if self.named is not None:
            return list(self.named)
        if self.exact_command and last_file_count(self.exact_command) > 2 * LARGE_TREE_FILES:
            return None  # Without notices, a new list would take a whole walk.
        files = list(islice(self.files(), LARGE_TREE_FILES))
        return files if len(files) < LARGE_TREE_FILES else None

    @property
    def is_large(self) -> bool:
        return self.files_if_few is None

    def files_with(self, regexes: Sequence[str], *args: str) -> Iterator[str]:
        found = split_records(self.search(regexes, "--files-with-matches", *args))
        return filter(self.accepts, (path[2:] for path in found))

    def only(self, paths: Sequence[str]) -> "SearchScope":
        return SearchScope(self.root, named=paths)

    def absolute(self, path: str) -> str:
        return absolute_path(self.root, path)

    @SlowProperty
    def extra_tests(self) -> list[Callable[[str], bool]]:
        """Tests on paths for the filters that one run of rg cannot apply."""
        tests = [inside_test(self.root)] if self.walk.may_leave_folders() else []
        if self.choices[1:]:
            rest = replace(self, choices=self.choices[1:])
            kept = rest.kept_list()
            tests.append((kept.members if kept else set(rest.files())).__contains__)
        return tests

    def covers(self, path: str) -> bool:
        return all(test(path) for test in self.extra_tests)

    def accepts(self, path: str) -> bool:
        """Whether what rg found in a file counts."""
        if not self.covers(path):
            return False
        if may_be_pdf(path) and is_pdf_file(file := self.absolute(path)):
            warn(f"Skipped {file}: it is a PDF. Search it with fuzzy_search_documents.")
            return False
        return True


def argument_batches(paths: Sequence[str]) -> Iterator[list[str]]:
    """Paths as arguments, as many at a time as a command line holds."""
    ends = accumulate(len(path) + 3 for path in paths)
    for _, batch in groupby(zip(ends, paths, strict=True), lambda p: p[0] // MAX_ARGUMENT_CHARS):
        yield [f"./{path}" for _, path in batch]


def new_scope(
    root: Path,
    walk: Walk = DEFAULT_WALK,
    file_pattern: str = "",
    exclude: Sequence[str] | None = None,
    filters: FileFilters = NO_FILTERS,
) -> SearchScope:
    """One file, or the files of a folder that pass every filter."""
    if root.is_file():
        return SearchScope(root.parent, named=[root.name])
    globs = globs_in(file_pattern, root)
    unwanted = [glob[1:] for glob in globs if glob[0] == "!"]
    left_out = unwanted + excluded_globs(exclude, root)
    rules = [*filters.limits, *(f"--glob=!{glob}" for glob in left_out)]
    choices = [choice for choice in (filters.globs, filters.types) if choice] or [()]
    if wanted := [f"--glob={glob}" for glob in globs if glob[0] != "!"]:
        # Even an empty choice after this one keeps it from overruling the ignore files.
        choices.insert(0, wanted)
    return SearchScope(root, walk, rules, choices, binary=filters.binary)


def file_types() -> dict[str, list[str]]:
    listing = split_records(program_output("rg", [*RG, "--type-list"]), "\n")
    return {name: globs.split(", ") for name, _, globs in (t.partition(": ") for t in listing)}

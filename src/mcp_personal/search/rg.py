"""Choosing files with rg."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path

from mcp_personal.core.calls import warn
from mcp_personal.search.flags import flag_words
from mcp_personal.search.query import CaseRule, TermKind
from mcp_personal.search.walking import globs_in, sorted_paths, walk_flags
from mcp_personal.system.processes import program_output, split_records

MAX_ARGUMENT_CHARS = 30_000  # Windows allows 32,767 on a command line.


RG_FLAGS = """-i --ignore-case, -s --case-sensitive, -S --smart-case, -F --fixed-strings,
    -w --word-regexp, -x --line-regexp, -v --invert-match, -t --type=, -T --type-not=, -g --glob=,
    --iglob=, --type-list, --hidden, --no-ignore, -u --unrestricted, -L --follow, -d --max-depth=,
    --max-filesize=, -A --after-context=, -B --before-context=, -C --context=, --column,
    -o --only-matching, -l --files-with-matches, -c --count, -U --multiline, -P --pcre2"""
RG_CASES: dict[str, CaseRule] = {
    "--ignore-case": "ignore",
    "--case-sensitive": "respect",
    "--smart-case": "smart",
}
RG_KINDS: dict[str, TermKind] = {
    "--line-regexp": "equal",
    "--word-regexp": "word",
    "--fixed-strings": "exact",
}
PACKED_ENDINGS = (".pdf", ".docx", ".pptx", ".odt", ".epub")  # Text that rg cannot see.
TEST_FILES = "{test,tests,conftest,test_*,*[._-]test,*[._-]tests,*[._]spec,*Test,*Tests}.*"
RG = ("--no-config", "--no-mmap", "--null", "--with-filename", f"--type-add=test:{TEST_FILES}")


@dataclass(frozen=True)
class SearchScope:
    """The files that a search covers. Paths are relative to `root`."""

    root: Path
    rules: Sequence[str] = ()  # How to walk.
    choices: Sequence[Sequence[str]] = ((),)  # Sets of types or globs, which must all hold.
    named: Sequence[str] | None = None  # These files, in place of a walk.

    def run(self, *args: str, feed: bytes = b"") -> Iterator[bytes]:
        """Run rg with the first choice, as a glob overrules all else. `covers` has the rest."""
        if self.named is None:
            walk = [*self.choices[0], *self.rules, "./"]
            yield from program_output("rg", [*RG, *args, *walk], self.root, feed)
        for batch in batches(self.named or []):
            yield from program_output("rg", [*RG, *args, *batch], self.root, feed)

    def only(self, paths: Sequence[str]) -> "SearchScope":
        return SearchScope(self.root, named=paths)

    def files(self, *args: str, feed: bytes = b"") -> Iterator[str]:
        """The files that rg lists: all of them, unless `args` ask for those that match."""
        paths = (path[2:] for path in split_records(self.run(*args or ["--files"], feed=feed)))
        return filter(self.covers, paths) if self.choices[1:] else paths

    @cached_property
    def covers(self) -> Callable[[str], bool]:
        if not self.choices[1:]:
            return bool
        return set(replace(self, choices=self.choices[1:]).files()).__contains__

    def explain_no_match(self) -> None:
        files = sorted_paths(self.files())
        if document := next((f for f in files if f.lower().endswith(PACKED_ENDINGS)), None):
            warn(f"For documents such as {self.root / document}, use fuzzy_search_documents.")
        if not files:
            warn(
                f"No file under {self.root} was searched. Check the file filters, such as "
                'file_pattern="*.py". Hidden and ignored files are skipped unless asked for.'
            )


def batches(paths: Sequence[str]) -> Iterator[list[str]]:
    """Paths as arguments, as many at a time as a command line holds."""
    ends = accumulate(len(path) + 3 for path in paths)
    for _, batch in groupby(zip(ends, paths, strict=True), lambda p: p[0] // MAX_ARGUMENT_CHARS):
        yield [f"./{path}" for _, path in batch]


def new_scope(
    root: Path, flags: Sequence[tuple[str, str]] = (), file_pattern: str = ""
) -> SearchScope:
    """A scope from rg's flags, and `--exclude`, which holds whatever other globs say."""
    if root.is_file():
        return SearchScope(root.parent, named=[root.name])

    def given(*names: str) -> list[str]:
        return flag_words(flag for flag in flags if flag[0] in names)

    level = len(given("--unrestricted"))
    hidden, no_ignore = bool(given("--hidden")) or level > 1, bool(given("--no-ignore") or level)
    rules = given("--follow", "--max-depth", "--max-filesize") + ["--binary"] * (level > 2)
    globs = globs_in(file_pattern, root)
    rules += [f"--glob={glob}" for glob in globs if glob[0] == "!"]
    rules += [f"--glob=!{glob}" for flag, glob in flags if flag == "--exclude"]
    rules += walk_flags(root, hidden, no_ignore, "--glob=!")
    # The last type that fits a file decides, so `-T test -t py` would keep the tests.
    choices = list(
        filter(None, [given("--glob", "--iglob"), given("--type") + given("--type-not")])
    )
    wanted = [f"--glob={glob}" for glob in globs if glob[0] != "!"]
    # Even an empty choice after `wanted` keeps it from overruling the ignore files.
    return SearchScope(root, rules, [wanted] * bool(wanted) + (choices or [[]]))


def file_types() -> dict[str, list[str]]:
    listing = split_records(program_output("rg", [*RG, "--type-list"]), "\n")
    return {name: globs.split(", ") for name, _, globs in (t.partition(": ") for t in listing)}

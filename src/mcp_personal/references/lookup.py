"""`find_references`: from the caller's words to a page of uses, the sure ones first."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from mcp_personal.code.finding.misses import hints_for_miss
from mcp_personal.code.names import SymbolName, parse_symbol_name
from mcp_personal.code.reading.files import existing_text_file
from mcp_personal.code.source_files import grammar_of
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.references.choosing import listed_definitions, target_at, target_named
from mcp_personal.references.definitions import definition_line, definition_title
from mcp_personal.references.implementers import constructed_types, unnamed_implementers
from mcp_personal.references.importers import importers_of
from mcp_personal.references.project import ProjectFiles, joined_path
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared
from mcp_personal.references.targets import Certainty, Target
from mcp_personal.references.uses import Use, UseFilter, UseFinder
from mcp_personal.search.hints import match_page
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.system.paths import base_folder

MAX_REFERENCE_DEPTH = 5
MAX_FOLLOWED_SYMBOLS = 100
MAX_USE_CHARS = 300
FILE_AND_LINE = re.compile(
    r"(?P<file>.+?)(?:(?::|#L)(?P<line>\d{1,9})(?:[-:]L?\d+)?:?)?", re.DOTALL
)

Subject = Target | str  # A symbol, or the path of a file.


def named_file(project: ProjectFiles, typed: str, is_surely_path: bool) -> str | None:
    """A file may be given from the searched folder, from the working one, or by its last parts."""
    folders = (project.searched.root, Path(base_folder()).absolute())
    paths = [joined_path(folder.as_posix(), Path(typed).as_posix()) for folder in folders]
    found = [path for path in paths if project.has_file(path)][:1] or project.ending_with(typed)
    if len(found) > 1:
        raise ToolError(
            f"Several files end in {typed}. Give one of the suggestions.", suggestions=found[:10]
        )
    if found or is_surely_path:
        return Path(existing_text_file(found[0] if found else typed).path).as_posix()
    return None


def subject_of(resolver: Resolver, typed: str) -> Subject:
    place = FILE_AND_LINE.fullmatch(typed.strip().strip("`"))
    file, line = place.groups("") if place else ("", "")
    is_surely_path = bool(line) or "/" in file
    may_be_path = is_surely_path or ("." in file and grammar_of(file))  # `res.json` may be either.
    if may_be_path and (path := named_file(resolver.project, file, is_surely_path)):
        return target_at(resolver, path, int(line)) if line else path
    return target_named(resolver, parse_symbol_name(typed))


def uses_of(resolver: Resolver, subject: Subject, wanted: UseFilter) -> Iterator[Use]:
    """The sure uses as they are found, and the others once all files are read."""
    if isinstance(subject, str):
        yield from importers_of(resolver, subject, wanted)
        return
    finder, by_name = UseFinder(subject, wanted), []
    for use in finder.uses():
        if use.certainty is Certainty.BY_NAME:
            by_name.append(use)
        else:
            yield use
    certainty = Certainty.UNSURE if subject.seen_in_library else Certainty.SURE
    yield from (use._replace(certainty=certainty) for use in by_name)
    if wanted.kind in ("", "call"):
        for constructed in constructed_types(subject):
            target = Target(resolver, constructed.declaration.name, [constructed])
            yield from uses_of(resolver, target, wanted._replace(kind="call"))
    if wanted.kind == "subclass":
        yield from unnamed_implementers(subject, wanted)
    elif finder.override_count and not wanted.keeps_leads:
        count = finder.override_count
        warn(f"{subject.name} has {count} override{'s' * (count > 1)}, which kind=subclass lists.")


@dataclass
class ReferenceWalk:
    """The uses of a subject, then the uses of their users, down to a depth."""

    resolver: Resolver
    wanted: UseFilter
    depth: int
    listed: set[tuple[str, int]] = field(default_factory=set)
    followed: set[object] = field(default_factory=set)

    def matches(self, first: Subject) -> Iterator[Result]:
        unsure: list[tuple[Use, int]] = []
        subjects = [first]
        if isinstance(first, Target):
            self.followed.update((each.path, definition_line(each)) for each in first.definitions)
        else:
            self.followed.add(first)
        has_namesakes = isinstance(first, Target) and len(first.definitions) > 1
        for level in range(1, self.depth + 1):
            following: list[Subject] = []
            for subject in subjects:
                for use in uses_of(self.resolver, subject, self.wanted):
                    use = self.labelled(use, subject, level > 1 or has_namesakes, level)
                    if use.certainty < Certainty.SURE:
                        unsure.append((use._replace(leads_to=None), level))
                        continue
                    yield from self.new_matches([(use, level)])
                    if level < self.depth:
                        following += self.next_subjects(use, subject)
            subjects = following
        if any(level < self.depth for _, level in unsure):
            warn("Unsure uses are listed, but their own users were not followed.")
        yield from self.new_matches(unsure)

    def labelled(self, use: Use, subject: Subject, says_of: bool, level: int) -> Use:
        if level > 1 and isinstance(subject, Target):
            return use._replace(of=definition_title(subject.definitions[0]))
        return use if says_of else use._replace(of="")

    def new_matches(self, uses: Iterable[tuple[Use, int]]) -> Iterator[Result]:
        for use, level in uses:
            if (use.path, use.line) not in self.listed:
                self.listed.add((use.path, use.line))
                yield reference_match(use, level)

    def next_subjects(self, use: Use, subject: Subject) -> list[Subject]:
        lead = use.leads_to
        if not isinstance(subject, str) and (lead is None or use.kind == "import"):
            return []
        key = (lead.path, definition_line(lead)) if lead else use.path
        if key in self.followed:
            return []
        if len(self.followed) > MAX_FOLLOWED_SYMBOLS:
            warn(f"Only the first {MAX_FOLLOWED_SYMBOLS} users were followed. Narrow path.")
            return []
        self.followed.add(key)
        if lead is None:
            return [use.path]
        name = lead.declaration.name if isinstance(lead, Declared) else lead.symbol.name
        return [Target(self.resolver, name, [lead])]


def reference_match(use: Use, level: int) -> Result:
    text = use.text.strip()
    at = max(0, text.find(use.name))
    match: Result = {
        "file": str(Path(use.path)),
        "line": use.line,
        "kind": use.kind,
        "enclosing": use.enclosing or None,
        "content": window(text, at, at + len(use.name), MAX_USE_CHARS),
    }
    extras = {"of": use.of, "depth": level > 1 and level, "unsure": use.certainty < Certainty.SURE}
    return match | {key: value for key, value in extras.items() if value}


def explain_no_uses(scope: SearchScope, subject: Subject, wanted: UseFilter) -> Result:
    filters = [f"kind={wanted.kind}"] * bool(wanted.kind) + ["tests=false"] * (not wanted.tests)
    narrowed = f" with {' and '.join(filters)}" if filters else ""
    if isinstance(subject, str):
        warn(
            f"No file here imports {Path(subject)}{narrowed}. "
            "In Go and Java, its own package needs no import."
        )
    elif subject.definitions:
        warn(
            f"No use of {listed_definitions(subject.resolver, subject.definitions)} was found"
            f"{narrowed}. A framework, a name in a string or code elsewhere may still reach it."
        )
    else:
        return hints_for_miss(
            scope, SymbolName(tuple(subject.owners), subject.name), with_text=False
        )
    return {}


def references_page(
    scope: SearchScope, typed: str, wanted: UseFilter, depth: int, offset: int, limit: int
) -> Result:
    if not 1 <= depth <= MAX_REFERENCE_DEPTH:
        raise ToolError(f"depth must be from 1 to {MAX_REFERENCE_DEPTH}.")
    resolver = Resolver(ProjectFiles(scope))
    subject = subject_of(resolver, typed)
    if isinstance(subject, str) and wanted.kind not in ("", "import"):
        raise ToolError(f"A file is only imported. For kind={wanted.kind}, give a name in it.")
    if isinstance(subject, Target) and not subject.definitions:
        warn(f"No definition of {typed.strip()} was found here, so it is taken for a library's.")
    walk = ReferenceWalk(resolver, wanted._replace(keeps_leads=depth > 1), depth)
    page = match_page(scope.root, islice(walk.matches(subject), offset, None), offset, limit)
    return page if walk.listed else page | explain_no_uses(scope, subject, wanted)


def show_references(result: Result) -> str:
    lines = []
    for match in result["matches"]:
        facts = [
            match["kind"],
            *(
                f"{word} {match[key]}"
                for word, key in (("of", "of"), ("in", "enclosing"))
                if match.get(key)
            ),
        ]
        unsure = ", unsure" if match.get("unsure") else ""
        lines.append(
            f"{match['file']}:{match['line']}: [{' '.join(facts)}{unsure}]  {match['content']}"
        )
    hints = [f"Did you mean {name}?" for name in result.get("suggestions", [])]
    return "\n".join([*(lines or ["No uses."]), *hints])

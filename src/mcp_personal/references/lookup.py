"""`find_references`: from the caller's words to a page of uses, the sure ones first."""

import re
from itertools import chain, islice
from pathlib import Path

from mcp_personal.code.finding.misses import hints_for_miss
from mcp_personal.code.modules import files_called
from mcp_personal.code.names import SymbolName, parse_symbol_name, symbol_name_or_none
from mcp_personal.code.reading.files import existing_text_file
from mcp_personal.code.source_files import grammar_of
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.references.project import ProjectFiles, joined_path
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.targets.choosing import listed_definitions, target_at, target_named
from mcp_personal.references.targets.target import Certainty, Target
from mcp_personal.references.uses.use import Use, UseFilter
from mcp_personal.references.uses.walk import ReferenceWalk, UsedThing
from mcp_personal.search.hints import match_page
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.system.paths import base_folder

MAX_REFERENCE_DEPTH = 5
MAX_USE_CHARS = 300
FILE_AND_LINE = re.compile(
    r"(?P<file>.+?)(?:(?::|#L)(?P<line>\d{1,9})(?:[-:]L?\d+)?:?)?", re.DOTALL
)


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


def modules_called(project: ProjectFiles, typed: str) -> list[str]:
    """Only a dotted or private name counts. A bare `json` is as likely a library's."""
    if not re.search(r"\.|::|^_", typed):
        return []
    return files_called(chain.from_iterable(project.by_name.values()), typed)


def used_thing(resolver: Resolver, typed: str) -> UsedThing:
    place = FILE_AND_LINE.fullmatch(typed.strip().strip("`"))
    file, line = place.groups("") if place else ("", "")
    is_surely_path = bool(line) or ("/" in file and not symbol_name_or_none(typed))
    # `res.json` may be either.
    may_be_path = is_surely_path or "/" in file or ("." in file and grammar_of(file))
    if may_be_path and (path := named_file(resolver.project, file, is_surely_path)):
        return target_at(resolver, path, int(line)) if line else path
    target = target_named(resolver, parse_symbol_name(typed))
    if not target.definitions and len(modules := modules_called(resolver.project, file)) == 1:
        warn(f"Nothing defines {file}, so these are the imports of {Path(modules[0])}.")
        return modules[0]
    return target


def reference_match(use: Use, depth: int) -> Result:
    text = use.text.strip()
    at = max(0, text.find(use.name))
    match: Result = {
        "file": str(Path(use.path)),
        "line": use.line,
        "kind": use.kind,
        "enclosing": use.enclosing or None,
        "content": window(text, at, at + len(use.name), MAX_USE_CHARS),
    }
    if use.of:
        match["of"] = use.of
    if depth > 1:
        match["depth"] = depth
    if use.certainty < Certainty.SURE:
        match["unsure"] = True
    return match


def explain_no_uses(scope: SearchScope, thing: UsedThing, wanted: UseFilter) -> Result:
    narrowed = f" with kind={wanted.kind}" if wanted.kind else ""
    if not wanted.tests:
        narrowed += " outside tests"
    if isinstance(thing, str):
        warn(
            f"No file here imports {Path(thing)}{narrowed}. "
            "In Go and Java, its own package needs no import."
        )
    elif thing.definitions:
        unseen = "A framework, a name in a string or code elsewhere may still reach it."
        if thing.name.startswith("__"):
            unseen = "The language may call it unnamed, so ask for the uses of its class."
        definitions = listed_definitions(thing.resolver, thing.definitions)
        warn(f"No use of {definitions} was found{narrowed}. {unseen}")
    else:
        mentions = thing.resolver.project.lines_with(thing.name)
        for path, lines in islice(mentions.items(), 1):
            warn(
                f"{thing.name} is mentioned, as at {Path(path)}:{min(lines)}. Strings, comments "
                "and prose are no uses: search_content lists every mention."
            )
        return hints_for_miss(scope, SymbolName(tuple(thing.owners), thing.name), with_text=False)
    return {}


def references_page(
    scope: SearchScope, typed: str, wanted: UseFilter, depth: int, offset: int, limit: int
) -> Result:
    if not 1 <= depth <= MAX_REFERENCE_DEPTH:
        raise ToolError(f"depth must be from 1 to {MAX_REFERENCE_DEPTH}.")
    resolver = Resolver(ProjectFiles(scope))
    thing = used_thing(resolver, typed)
    if isinstance(thing, str) and wanted.kind not in ("", "import"):
        raise ToolError(f"A file is only imported. For kind={wanted.kind}, give a name in it.")
    if isinstance(thing, Target) and not thing.definitions:
        warn(
            f"No definition of {typed.strip()} was found here. Any match is a library's, or unsure."
        )
    walk = ReferenceWalk(resolver, wanted, depth)
    matches = (reference_match(*found) for found in islice(walk.uses(thing), offset, None))
    page = match_page(scope.root, matches, offset, limit)
    return page if walk.listed else page | explain_no_uses(scope, thing, wanted)


def show_references(result: Result) -> str:
    lines = []
    for match in result["matches"]:
        facts = match["kind"]
        if match.get("of"):
            facts += f" of {match['of']}"
        if match["enclosing"]:
            facts += f" in {match['enclosing']}"
        if match.get("unsure"):
            facts += ", unsure"
        lines.append(f"{match['file']}:{match['line']}: [{facts}]  {match['content']}")
    hints = [f"Did you mean {name}?" for name in result.get("suggestions", [])]
    return "\n".join([*(lines or ["No uses."]), *hints])

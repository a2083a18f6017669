"""What a reply says of the definitions that it lacks: near names, other files, plain mentions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mcp_personal.code.finding.bodies import definition_match
from mcp_personal.code.finding.definitions import quick_definitions
from mcp_personal.code.finding.mentions import Mentions, numbered_lines
from mcp_personal.code.finding.near_names import similar_definitions
from mcp_personal.code.finding.ranking import Definition
from mcp_personal.code.modules import files_called, whole_project
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.code.source_files import file_rank
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.search.files.traits import PROSE_ENDINGS
from mcp_personal.search.hints import looking_for_hints
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.skipped import SkippedFiles

WORD_BATCH_FILES = 100


def word_matches(scope: SearchScope, mentions: Mentions) -> Iterator[Result]:
    """The lines that hold the name in files that no parser covers, likely definitions first."""
    name = mentions.wanted.name
    defining = mentions.unparsed
    paths = sorted(defining, key=lambda path: (defining[path] is None, file_rank(path), path))
    for first in range(0, len(paths), WORD_BATCH_FILES):
        batch = paths[first : first + WORD_BATCH_FILES]
        found = dict(numbered_lines(scope.only(batch), whole_word(name)))
        lines = [(path, line, text.strip()) for path in batch for line, text in found.get(path, [])]
        for path, line, text in sorted(lines, key=lambda item: item[1] != defining[item[0]]):
            yield {
                "file": scope.absolute(path),
                "line": line,
                "end_line": line,
                "kind": "text",
                "name": name,
                "parent": None,
                "content": window(text, text.find(name), text.find(name) + len(name)),
            }


def warn_of_miss(scope: SearchScope, mentions: Mentions, label: Definition | None) -> None:
    """Say where the name stands. A `label` that was found explains its own file's mentions."""
    name = mentions.wanted.name
    if mentions.unparsed:
        endings = sorted({Path(path).suffix or Path(path).name for path in mentions.unparsed})
        warn(
            f"No parser covers {', '.join(endings[:5])} files, so matches of kind `text` are only "
            f"lines that hold {name} as a whole word."
        )
    files = mentions.files
    if label:
        files = [file for file in files if file.grammar.is_code and file.path != label.path]
    if files:
        file = min(files, key=lambda f: (not f.grammar.is_code, file_rank(f.path), f.path))
        warn(
            f"{name} is mentioned, as at {scope.absolute(file.path)}:{file.lines[0][0]}, but no "
            "definition was found in code. It may be a local name, made by a macro, or from a "
            "library outside this path. search_content lists every mention."
        )


def warn_of_no_files(scope: SearchScope) -> None:
    warn(
        f'No file under {scope.root} was searched. Check file_pattern, such as "*.py". '
        "Hidden and ignored files are skipped."
    )


def explain_by_files(scope: SearchScope, mentions: Mentions) -> None:
    """A miss may be for lack of files, or the name may be that of a file or a module."""
    files = None
    with looking_for_hints():
        files = scope.files_if_few
    if files == []:
        warn_of_no_files(scope)
    if called := files_called(files or [], mentions.typed):
        file = scope.absolute(min(called, key=lambda path: (file_rank(path), path)))
        advice = f"{file} has that name. list_symbols outlines a file, and read_file reads it."
        if file.endswith(mentions.typed):  # Its ending was taken for a name.
            raise ToolError(advice)
        warn(advice)


def warn_of_unparsed_definition(scope: SearchScope, mentions: Mentions) -> None:
    places = [
        (path, line)
        for path, line in mentions.unparsed.items()
        if line and not path.endswith(PROSE_ENDINGS)
    ]
    if places:
        path, line = min(places)
        warn(
            f"{scope.absolute(path)}:{line} may define it too, but no parser covers that language."
        )


def warn_of_labels(scope: SearchScope, mentions: Mentions) -> None:
    """Count the headings, keys and tests that are not listed, since code defines the name."""
    files = [file for file in mentions.labelled if mentions.may_hold_owner(file.path)]
    if files:
        count = sum(len(file.lines) for file in files)
        first = min(files, key=lambda file: (file_rank(file.path), file.path))
        what = "heading, key or test" if count == 1 else "headings, keys or tests"
        warn(
            f"Left out: {count:,} {what} of that name, as at "
            f"{scope.absolute(first.path)}:{first.lines[0][0]}."
        )


def definition_beside(scope: SearchScope, wanted: SymbolName) -> Result:
    """A hint for a name that is defined in the project, but outside what was searched."""
    whole = whole_project(scope)
    with looking_for_hints() as hints:
        found = quick_definitions(Mentions.in_scope(whole, wanted)) if whole != scope else []
        for definition in found[:1]:
            file = whole.absolute(definition.path)
            hints.append(f"It is defined in {file}, which path or file_pattern leaves out.")
            return {"did_you_mean": definition_match(file, definition, with_body=True)}
    return {}


def hints_for_miss(scope: SearchScope, wanted: SymbolName, with_text: bool) -> Result:
    """Similar names or else, as a warning, an ignored or hidden file that defines this one."""

    def defining_files(paths: Sequence[str]) -> list[str]:
        mentions = Mentions.in_scope(scope.only(paths), SymbolName((), wanted.name))
        return [definition.path for definition in quick_definitions(mentions)[:1]]

    with looking_for_hints() as hints:
        if similar := similar_definitions(scope, wanted):
            found: Result = {"suggestions": list(similar)}
            if with_text and len(similar) == 1:
                [only] = similar.values()
                file = scope.absolute(only.path)
                found["did_you_mean"] = definition_match(file, only, with_body=True)
            return found
        if not scope.named:
            skipped = SkippedFiles.of_scope(scope)
            hints += skipped.content_hints(defining_files, lambda _: "give it as path")
    return {}

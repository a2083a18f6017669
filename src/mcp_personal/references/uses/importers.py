"""The files that import a file."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from mcp_personal.code.names import whole_word
from mcp_personal.code.source_files import grammar_of
from mcp_personal.core.calls import CALL
from mcp_personal.references.expressions import OneOf
from mcp_personal.references.languages.c import C_INCLUDE, c_included_file
from mcp_personal.references.languages.registry import can_use_each_other, language_by_ending
from mcp_personal.references.nodes import ancestors
from mcp_personal.references.project import ProjectFiles, SourceModule, joined_path, lines_matching
from mcp_personal.references.resolving.parsed_files import ParsedFile
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Entity, Frame, Referent
from mcp_personal.references.targets.target import Certainty
from mcp_personal.references.unresolved import may_hold_code
from mcp_personal.references.uses.plain import IMPORTING_LINE
from mcp_personal.references.uses.use import Use, UseFilter


def is_in_file(referent: Referent, path: str) -> bool:
    """A Go package is a folder, and a Java import names a class."""
    if isinstance(referent, Entity):
        return referent.frame.file.path == path and path.endswith(".java")
    if not isinstance(referent, SourceModule):
        return False
    is_package = path.endswith(".go") and referent.location == posixpath.dirname(path)
    return is_package or path in referent.files


def resolved_imports(
    resolver: Resolver, file: ParsedFile, word: str, path: str
) -> Iterator[tuple[int, Certainty]]:
    """The lines on which a statement that holds `word` imports the file `path`."""
    for found in re.finditer(word.encode(), file.text):
        leaf = file.leaf_at(found.start())
        for statement in ancestors(leaf):
            if modules := list(file.language.imported_modules(statement)):
                referents = resolver.referents(OneOf(modules), Frame(file))
                line = leaf.start_point[0] + 1
                if any(is_in_file(each, path) for each in referents):
                    yield line, Certainty.SURE
                elif not any(referents):
                    yield line, Certainty.UNSURE
                break


def including_lines(
    project: ProjectFiles, importer: str, lines: Mapping[int, str], path: str
) -> Iterator[tuple[int, Certainty]]:
    for line, text in lines.items():
        if found := C_INCLUDE.match(text):
            header = c_included_file(project, importer, found[1])
            is_beside = header == joined_path(importer, "..", found[1])
            if header == path:
                yield line, Certainty.SURE
            elif path.endswith(f"/{found[1]}") and not is_beside:
                yield line, Certainty.UNSURE  # The build chooses among headers of one name.


def importing_lines(
    resolver: Resolver, importer: str, lines: Mapping[int, str], word: str, path: str
) -> Iterator[tuple[int, Certainty]]:
    if any(map(C_INCLUDE.match, lines.values())):
        yield from including_lines(resolver.project, importer, lines, path)
    elif language_by_ending(path) and (file := resolver.parsed(importer)):
        yield from resolved_imports(resolver, file, word, path)
    else:
        importing = (line for line, text in lines.items() if re.match(IMPORTING_LINE, text))
        yield from ((line, Certainty.UNSURE) for line in importing)


def importers_of(resolver: Resolver, path: str, wanted: UseFilter) -> Iterator[Use]:
    language = language_by_ending(path)
    name = posixpath.basename(path)
    word = language.module_word(path) if language else whole_word(posixpath.splitext(name)[0])
    # Any code may import a file that is no code, such as a style sheet.
    is_code = grammar_of(path) and may_hold_code(path)
    for importer, lines in lines_matching(resolver.project.searched, word).items():
        CALL.get().check()
        if (
            importer == path
            or not may_hold_code(importer)
            or wanted.skips(importer, resolver.project)
        ):
            continue
        if not is_code or can_use_each_other(importer, path):
            for line, certainty in importing_lines(resolver, importer, lines, word, path):
                yield Use(importer, line, "import", certainty, lines.get(line, ""), name, of=name)
            resolver.free_memory()

"""The files that import a file."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from mcp_personal.code.names import whole_word
from mcp_personal.core.calls import CALL
from mcp_personal.references.expressions import OneOf
from mcp_personal.references.languages.c import C_INCLUDE, c_included_file
from mcp_personal.references.languages.registry import language_by_ending
from mcp_personal.references.nodes import ancestors
from mcp_personal.references.project import SourceModule, lines_matching
from mcp_personal.references.resolving.parsed_files import ParsedFile
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Entity, Frame, Referent
from mcp_personal.references.targets import Certainty
from mcp_personal.references.unresolved import IMPORTING_LINE, may_hold_code
from mcp_personal.references.uses import Use, UseFilter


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


def importing_lines(
    resolver: Resolver, importer: str, lines: Mapping[int, str], word: str, path: str
) -> Iterator[tuple[int, Certainty]]:
    language = language_by_ending(path)
    if includes := {
        line: found[1] for line, text in lines.items() if (found := C_INCLUDE.match(text))
    }:
        for line, spelling in includes.items():
            header = c_included_file(resolver.project, importer, spelling)
            if header == path:
                yield line, Certainty.SURE
            elif path.endswith(f"/{spelling}") and header != posixpath.join(
                posixpath.dirname(importer), spelling
            ):
                yield line, Certainty.UNSURE  # The build chooses among headers of one name.
    elif (
        language
        and language is language_by_ending(importer)
        and (file := resolver.parsed(importer))
    ):
        yield from resolved_imports(resolver, file, word, path)
    elif not language or language_by_ending(importer) in (None, language):
        yield from (
            (line, Certainty.UNSURE)
            for line, text in lines.items()
            if re.match(IMPORTING_LINE, text)
        )


def importers_of(resolver: Resolver, path: str, wanted: UseFilter) -> Iterator[Use]:
    language, name = language_by_ending(path), posixpath.basename(path)
    word = language.module_word(path) if language else whole_word(posixpath.splitext(name)[0])
    scope = resolver.project.searched
    for importer, lines in lines_matching(scope, word).items():
        CALL.get().check()
        if (
            importer != path
            and may_hold_code(importer)
            and not wanted.skips(importer, scope.root.as_posix())
        ):
            for line, certainty in importing_lines(resolver, importer, lines, word, path):
                yield Use(importer, line, "import", certainty, lines.get(line, ""), name, of=name)
            resolver.free_memory()

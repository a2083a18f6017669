"""Which files are resolved, and by which rules."""

import re

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.source_files import SourceFile, grammar_of
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.references.languages.c import CLanguage
from mcp_personal.references.languages.go import GoLanguage
from mcp_personal.references.languages.java import JavaLanguage
from mcp_personal.references.languages.language import Language
from mcp_personal.references.languages.python import PythonLanguage
from mcp_personal.references.languages.rust import RustLanguage
from mcp_personal.references.languages.script import ScriptLanguage
from mcp_personal.references.project import ProjectFiles

SCRIPT_LANGUAGE = ScriptLanguage()
LANGUAGE_BY_PARSER: dict[str, Language] = {
    "C": CLanguage(),
    "Go": GoLanguage(),
    "Java": JavaLanguage(),
    "JavaScript": SCRIPT_LANGUAGE,
    "Python": PythonLanguage(),
    "Rust": RustLanguage(),
    "TypeScript": SCRIPT_LANGUAGE,
}


def resolved_language(path: str, project: ProjectFiles) -> tuple[Grammar, Language] | None:
    grammar = grammar_of(path)
    if grammar and path.endswith(".h"):  # Only its text tells C from C++.
        grammar = SourceFile.from_bytes(path, project.text(path).encode(), grammar).grammar
    if not grammar or grammar.parser not in LANGUAGE_BY_PARSER:
        return None
    if grammar.crashes_on and re.search(grammar.crashes_on, project.text(path).encode()):
        return None  # Only a worker may parse it, and a tree cannot leave its process.
    return grammar, LANGUAGE_BY_PARSER[grammar.parser]


def can_use_each_other(one: str, other: str) -> bool:
    """Whether code in one file can name what the other defines, going by their languages."""
    languages = [language_by_ending(one), language_by_ending(other)]
    if languages[0] is not languages[1]:
        pairs = zip(languages, (other, one), strict=True)
        return any(own and re.fullmatch(own.neighbours, ending_of(path)) for own, path in pairs)
    grammars = {grammar_of(one), grammar_of(other)}
    return languages[0] is not None or len(grammars) == 1 or None in grammars


def language_by_ending(path: str) -> Language | None:
    grammar = grammar_of(path)
    parser = "C" if path.endswith(".h") else grammar and grammar.parser
    return LANGUAGE_BY_PARSER.get(parser or "")

"""Every language that has a parser."""

from mcp_personal.code.languages.c_family import C_GRAMMAR, CPP_GRAMMAR
from mcp_personal.code.languages.dynamic import (
    PHP_GRAMMAR,
    PYTHON_GRAMMAR,
    RUBY_GRAMMAR,
    SHELL_GRAMMAR,
)
from mcp_personal.code.languages.javascript import (
    JAVASCRIPT_GRAMMAR,
    SVELTE_GRAMMAR,
    TYPESCRIPT_GRAMMAR,
    VUE_GRAMMAR,
)
from mcp_personal.code.languages.managed import CSHARP_GRAMMAR, JAVA_GRAMMAR, KOTLIN_GRAMMAR
from mcp_personal.code.languages.native import GO_GRAMMAR, RUST_GRAMMAR, SWIFT_GRAMMAR
from mcp_personal.code.languages.prose_and_data import (
    JSON_GRAMMAR,
    MARKDOWN_GRAMMAR,
    TOML_GRAMMAR,
    YAML_GRAMMAR,
)

GRAMMARS = (
    PYTHON_GRAMMAR,
    TYPESCRIPT_GRAMMAR,
    JAVASCRIPT_GRAMMAR,
    VUE_GRAMMAR,
    SVELTE_GRAMMAR,
    GO_GRAMMAR,
    RUST_GRAMMAR,
    C_GRAMMAR,
    CPP_GRAMMAR,
    JAVA_GRAMMAR,
    CSHARP_GRAMMAR,
    RUBY_GRAMMAR,
    PHP_GRAMMAR,
    KOTLIN_GRAMMAR,
    SWIFT_GRAMMAR,
    SHELL_GRAMMAR,
    MARKDOWN_GRAMMAR,
    JSON_GRAMMAR,
    YAML_GRAMMAR,
    TOML_GRAMMAR,
)
GRAMMAR_BY_ENDING = {ending: grammar for grammar in GRAMMARS for ending in grammar.endings.split()}
GRAMMAR_BY_PROGRAM = {name: grammar for grammar in GRAMMARS for name in grammar.programs.split()}

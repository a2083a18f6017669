"""Python, Ruby, PHP and shell."""

import re

from mcp_personal.code.grammars import Grammar, after_keyword
from mcp_personal.code.languages.overwriting import erase

MAX_COMMENT_RUN_BYTES = 8_000
# Comment lines and blank ones. A line with triple quotes may be the end of a string instead.
PYTHON_COMMENT_RUN = rb"""(?m)^[ \t]*+#.*+\n(?:\s*+#(?!.*(?:'{3}|\"\"\")).*+\n)++"""


def shorten_comment_runs(source: bytes) -> bytes:
    """Blank the middle of a very long run of comments.

    At each comment, Python's grammar looks ahead to the next line of code. That takes minutes for
    a run of 20,000.
    """
    text = bytearray(source)
    for run in re.finditer(PYTHON_COMMENT_RUN, source):
        if run.end() - run.start() > MAX_COMMENT_RUN_BYTES:
            second_line = source.index(b"\n", run.start())
            erase(text, second_line, source.index(b"\n", run.end() - MAX_COMMENT_RUN_BYTES))
    return bytes(text)


PYTHON_GRAMMAR = Grammar(
    name="Python",
    parser="Python",
    endings=".py .pyi .pyw",
    query="""
    (comment) @comment
    (decorator) @decorator
    (function_definition name: (_) @name) @function
    (class_definition name: (_) @name) @class
    (class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
    (type_alias_statement left: (type [(identifier) @name (_ (identifier) @name)])) @type
    (assignment left: (identifier) @name right: (lambda)) @function
    (assignment left: [(identifier) (pattern_list) (tuple_pattern) (list_pattern)] @name) @variable
    (assignment
        left: [
            (attribute object: (identifier) @_self attribute: (_) @name)
            (pattern_list (attribute object: (identifier) @_self attribute: (_) @name))
        ]
        (#eq? @_self "self")) @property @member
    """,
    shapes=(after_keyword("def|class"), r"(?:type )?NAME *[:=]", r".* = NAME = "),
    after_use=r"(?!\s*[:=,\])])",
    programs="python",
    prepare=shorten_comment_runs,
)
RUBY_GRAMMAR = Grammar(
    name="Ruby",
    parser="Ruby",
    endings=".rb .rake .gemspec rakefile gemfile",
    query="""
    (comment) @comment
    (method name: (_) @name) @function
    (singleton_method name: (_) @name) @method
    (alias name: (_) @name) @function
    (class name: (_) @name) @class
    (module name: (_) @name) @module
    (superclass (_) @base)
    (call !receiver method: (_) @_call arguments: (_ [(constant) (scope_resolution)] @base)
        (#any-of? @_call "include" "extend" "prepend"))
    (assignment left: [(constant) (scope_resolution)] @name) @constant
    (assignment left: (left_assignment_list (constant) @name)) @constant
    (call method: (_) @_call arguments: (_ (simple_symbol) @name)
        (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")) @property
    (call method: (_) @_call arguments: (_ . (simple_symbol) @name)
        (#any-of? @_call "alias_method" "define_method")) @function
    (call method: (_) @_call arguments: (_ . (string) @name) block: (_)
        (#any-of? @_call "describe" "context" "it" "test")) @test
    """,
    shapes=(r".*\b(?:def|class|module|alias) +(?:[\w:]+[.:])?NAME",),
    label_shapes=(r""".*\b(?:describe|context|it|test)[ (]['"]NAME['"]""",),
    programs="ruby",
)
PHP_GRAMMAR = Grammar(
    name="PHP",
    parser="PHP",
    endings=".php .phtml",
    query="""
    (comment) @comment
    (namespace_definition name: (_) @name) @namespace
    (function_definition name: (_) @name) @function
    (method_declaration name: (_) @name) @method
    (class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @interface
    (trait_declaration name: (_) @name) @trait
    (use_declaration [(name) (qualified_name)] @base)
    (base_clause (_) @base)
    (class_interface_clause (_) @base)
    (enum_declaration name: (_) @name) @enum
    (enum_case name: (_) @name) @constant
    (const_declaration (const_element . (name) @name)) @constant
    (property_declaration (property_element name: (_ (name) @name))) @property
    (property_promotion_parameter name: (variable_name (name) @name)) @property @member
    (assignment_expression left: (variable_name (name) @name)
        right: [(arrow_function) (anonymous_function)]) @function
    (function_call_expression function: (name) @_call
        arguments: (_ . (argument (_ (string_content) @name))) (#eq? @_call "define")) @constant
    """,
    shapes=(
        after_keyword("function|class|interface|trait|enum|const"),
        r""".*\bdefine *\( *['"]NAME""",
    ),
    programs="php",
)
SHELL_GRAMMAR = Grammar(
    name="Shell",
    parser="Shell",
    endings=".sh .bash .zsh .ksh .bashrc .zshrc",
    query="""
    (comment) @comment
    (function_definition name: (_) @name) @function
    (program (variable_assignment name: (variable_name) @name) @variable)
    (program (declaration_command (variable_assignment name: (variable_name) @name)) @variable)
    """,
    shapes=(after_keyword("function"), r"\s*+NAME *\(\)\s*(?:[{(#]|$)"),
    programs="sh bash zsh ksh dash shell",
)

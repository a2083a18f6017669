"""JavaScript and TypeScript, also in Vue and Svelte components."""

import re
from dataclasses import replace

from mcp_personal.code.grammars import Grammar, after_keyword
from mcp_personal.code.languages.overwriting import SPACES

SCRIPT_TEST_CALL = "[fx]?(describe|it|test|suite|context|bench|Deno[.]test)"
SCRIPT_QUERY = """
    (comment) @comment
    (decorator) @decorator
    (function_declaration name: (_) @name) @function
    (function_signature name: (_) @name) @function
    (generator_function_declaration name: (_) @name) @function
    (class_declaration name: (_) @name) @class
    (abstract_class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @interface
    (extends_clause value: (_) @base)
    (extends_type_clause type: (_) @base)
    (implements_clause (_) @base)
    (type_alias_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @enum
    (enum_body name: (_) @name @constant)
    (enum_assignment name: (_) @name) @constant
    (internal_module name: (_) @name) @namespace
    (module name: (_) @name) @namespace
    (method_definition name: (_) @name) @method
    (abstract_method_signature name: (_) @name) @method
    (method_signature name: (_) @name) @method
    (public_field_definition name: (_) @name value: FUNCTION) @method
    (public_field_definition name: (_) @name) @property
    (interface_body (property_signature name: (_) @name) @property)
    (type_alias_declaration value: (object_type (property_signature name: (_) @name) @property))
    (required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name) @property @member
    (optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name) @property @member
    (pair key: [(property_identifier) (string)] @name value: FUNCTION) @method
    (variable_declarator name: (identifier) @name value: FUNCTION) @function
    (variable_declarator name: (identifier) @name value: (class)) @class
    (assignment_expression
        left: (member_expression
            object: (member_expression object: (_) @parent property: (_) @_prototype)
            property: (_) @name)
        right: FUNCTION (#eq? @_prototype "prototype")) @method
    (assignment_expression
        left: (member_expression object: (this) property: (_) @name)
        right: FUNCTION) @function @member
    (assignment_expression
        left: [(identifier) @name (member_expression property: (_) @name)]
        right: FUNCTION (#not-eq? @name "exports")) @function
    (function_expression name: (_) @name) @function
    (class name: (_) @name) @class
    (call_expression
        function: (_) @_call
        arguments: (arguments . [(string) (template_string)] @name FUNCTION)
        (#match? @_call "^TEST_CALL([.]|$)")) @test
    (variable_declarator name: (_) @name value: (_) @_value
        (#match? @_value "^(await +)?(require|import)[(]")) @import
    (program (lexical_declaration "const" DECLARATOR @constant))
    (export_statement (lexical_declaration "const" DECLARATOR @constant))
    (ambient_declaration (lexical_declaration "const" DECLARATOR @constant))
    (program (_ DECLARATOR @variable))
    (export_statement (_ DECLARATOR @variable))
    (ambient_declaration (_ DECLARATOR @variable))
    (ambient_declaration (statement_block (_ DECLARATOR @variable)))
    (module body: (statement_block (_ DECLARATOR @variable)))
    (internal_module body: (statement_block (_ DECLARATOR @variable)))
"""
# What TypeScript declares, JavaScript assigns: a class's fields, and CommonJS exports.
ASSIGNMENT_QUERY = """
    (method_definition
        name: (_) @_method
        body: (statement_block (expression_statement (assignment_expression
            left: (member_expression object: (this) property: (_) @name)) @property @member))
        (#eq? @_method "constructor"))
    (program (expression_statement (assignment_expression
        left: (member_expression object: (_) @_object property: (_) @name)
        right: [(object) (array) (string) (number) (regex) (new_expression)]) @variable)
        (#match? @_object "^(module[.])?exports$"))
"""
SCRIPT_SHAPES = (
    after_keyword(r"function ?\*?|class|interface|enum|namespace|module"),
    r"(?:module\.)?exports\.NAME *=",
    r".*\btype +NAME *[<=]",
    r"(?:export +)?(?:declare +)?(?:const|let|var) +NAME",
    r""".*NAME['"]? *(?::.*)?[=:] *(?:async\b|function\b|class\b|<|.*=>|\(\{?\s*$)""",
    r"""\s*+(?:\w+ +)*\*? ?[#'"]?NAME['"]?\??(?:<.*>)? *\((?:.*[{}]|.*\) *:.*)?\s*$""",  # A method.
    r"\s*+(?:\w+ +)*#?NAME<\s*$",  # A method whose type parameters follow.
)
SCRIPT_BLOCK = rb"""(?is)<!--.*?-->|<script\b(?:[^>"']|"[^"]*"|'[^']*')*+>(.*?)(?:</script|\Z)"""


def script_query(template: str) -> str:
    functions = "[(arrow_function) (function_expression) (generator_function)]"
    query = template.replace("FUNCTION", functions).replace("TEST_CALL", SCRIPT_TEST_CALL)
    return query.replace("DECLARATOR", "(variable_declarator name: (_) @name)")


def keep_only_scripts(component: bytes) -> bytes:
    """A component with everything blanked but the insides of its `<script>` elements."""
    text = bytearray(component.translate(SPACES))
    for block in re.finditer(SCRIPT_BLOCK, component):
        if block[1]:
            text[block.start(1) : block.end(1)] = block[1]
    return bytes(text)


TYPESCRIPT_GRAMMAR = Grammar(
    name="TypeScript",
    parser="TypeScript",
    endings=".ts .mts .cts",
    query=script_query(SCRIPT_QUERY),
    shapes=SCRIPT_SHAPES,
    label_shapes=(
        rf"""(?:.*\W)?{SCRIPT_TEST_CALL}[.(].*['"`]NAME['"`]""",
        r""".*[`)]\(['"`]NAME['"`],""",  # After the table of `it.each`.
    ),
)
JAVASCRIPT_GRAMMAR = replace(
    TYPESCRIPT_GRAMMAR,
    name="JavaScript",
    parser="JavaScript",
    endings=".js .jsx .mjs .cjs .tsx",
    query=script_query(SCRIPT_QUERY + ASSIGNMENT_QUERY),
    programs="node",
)
VUE_GRAMMAR = replace(TYPESCRIPT_GRAMMAR, name="Vue", endings=".vue", prepare=keep_only_scripts)
SVELTE_GRAMMAR = replace(VUE_GRAMMAR, name="Svelte", endings=".svelte")

"""Markdown, whose symbols are headings, and JSON, YAML and TOML, whose symbols are keys."""

from mcp_personal.code.grammars import Grammar

MARKDOWN_GRAMMAR = Grammar(
    name="Markdown",
    parser="Markdown",
    endings=".md .markdown .mdx",
    query="""
    (atx_heading heading_content: (_) @name) @heading
    (setext_heading heading_content: (_) @name) @heading
    """,
    label_shapes=(r"[\s>]*+#++ [\s*`\[]*NAME(?:[\s#*`()]|\]\(.*\))*$", r"NAME\s*$"),
    is_code=False,
)
JSON_GRAMMAR = Grammar(
    name="JSON",
    parser="JSON",
    endings=".json .jsonc",
    query="""
    (comment) @comment
    (pair key: (_) @name) @key
    """,
    label_shapes=(r'.*"NAME"\s*:',),
    is_code=False,
)
YAML_GRAMMAR = Grammar(
    name="YAML",
    parser="YAML",
    endings=".yaml .yml",
    query="""
    (comment) @comment
    (block_mapping_pair key: (flow_node) @name) @key
    (flow_pair key: (_) @name) @key
    """,
    label_shapes=(r"""(?:[\s-]*|.*[{,] *)["']?NAME["']? *:(?:\s|$)""",),
    is_code=False,
    crashes_on=rb"(?m)^[ ?:-]{100}",  # Its scanner has room for about 250 levels of nesting.
)
TOML_GRAMMAR = Grammar(
    name="TOML",
    parser="TOML",
    endings=".toml",
    query="""
    (comment) @comment
    (table . (_) @name) @key
    (table_array_element . (_) @name) @key
    (pair . (_) @name) @key
    """,
    label_shapes=(r"""(?:\s*|.*[{,.] *)["']?NAME["']? *=""", r"""\[(?:.*\W)?NAME["']? *\]"""),
    is_code=False,
)

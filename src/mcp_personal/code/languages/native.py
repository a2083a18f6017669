"""Go, Rust and Swift."""

from mcp_personal.code.grammars import Grammar, after_keyword
from mcp_personal.code.languages.overwriting import overwrite_group


def open_macro_blocks(source: bytes) -> bytes:
    """Rust's grammar reads no items within `some_macro! { ... }`, but does in `extern { ... }`."""
    return overwrite_group(source, rb"^(\w{5,}!| *cfg_\w+!) \{", b"extern")


GO_GRAMMAR = Grammar(
    name="Go",
    parser="Go",
    endings=".go",
    query="""
    (comment) @comment
    (function_declaration name: (_) @name) @function
    (method_declaration receiver: (_ (_ type: (_) @parent)) name: (_) @name) @method
    (method_elem name: (_) @name) @method
    (type_spec name: (_) @name type: (struct_type)) @struct
    (type_spec name: (_) @name type: (interface_type)) @interface
    (type_spec name: (_) @name) @type
    (type_alias name: (_) @name) @type
    (field_declaration (field_identifier) @name) @property
    (field_declaration !name type: (_) @base)
    (interface_type (type_elem (_) @base))
    (const_spec (identifier) @name) @constant
    (source_file (var_declaration (var_spec (identifier) @name) @variable))
    (source_file (var_declaration (var_spec_list (var_spec (identifier) @name) @variable)))
    """,
    shapes=(
        r"(?:func(?: \(.*\))?|type|const|var) NAME",
        r"\tNAME(?: +(?:[\w.]+ +)?= | +struct \{| +interface \{|\s*$| +//)",  # In a group.
    ),
    after_use=r"\s*+:|\{",
)
RUST_GRAMMAR = Grammar(
    name="Rust",
    parser="Rust",
    endings=".rs",
    query="""
    [(line_comment) (block_comment)] @comment
    (attribute_item) @decorator
    (function_item name: (_) @name) @function
    (trait_item (_ (function_signature_item name: (_) @name) @method))
    (foreign_mod_item (_ (function_signature_item name: (_) @name) @function))
    (struct_item name: (_) @name) @struct
    (union_item name: (_) @name) @union
    (field_declaration name: (_) @name) @property
    (enum_item name: (_) @name) @enum
    (enum_variant name: (_) @name) @constant
    (trait_item name: (_) @name) @trait
    (trait_item bounds: (trait_bounds (_) @base))
    (type_item name: (_) @name) @type
    (associated_type name: (_) @name) @type
    (const_item name: (_) @name) @constant
    (static_item name: (_) @name) @variable
    (macro_definition name: (_) @name) @macro
    (mod_item name: (_) @name) @namespace
    (impl_item type: (_) @name) @extension
    (impl_item trait: (_) @base)
    """,
    shapes=(
        after_keyword("fn|struct|union|enum|trait|type|const|static|static mut|mod|macro_rules!"),
    ),
    after_use="!",
    prepare=open_macro_blocks,
)
SWIFT_GRAMMAR = Grammar(
    name="Swift",
    parser="Swift",
    endings=".swift",
    query="""
    [(comment) (multiline_comment)] @comment
    (function_declaration name: (simple_identifier) @name) @function
    (protocol_function_declaration name: (simple_identifier) @name) @method
    (init_declaration "init" @name) @constructor
    (deinit_declaration "deinit" @name) @method
    (subscript_declaration "subscript" @name) @method
    (class_declaration "extension" name: (_) @name) @extension
    (class_declaration "struct" name: (_) @name) @struct
    (class_declaration "enum" name: (_) @name) @enum
    (class_declaration name: (_) @name) @class
    (protocol_declaration name: (_) @name) @interface
    (inheritance_specifier inherits_from: (_) @base)
    (typealias_declaration "typealias" . (type_identifier) @name) @type
    (associatedtype_declaration "associatedtype" . (type_identifier) @name) @type
    (enum_entry name: (_) @name) @constant
    (source_file (property_declaration name: (_ (simple_identifier) @name)) @variable)
    (class_declaration (_ (property_declaration name: (_ (simple_identifier) @name)) @property))
    (protocol_property_declaration name: (_ (simple_identifier) @name)) @property
    """,
    shapes=(after_keyword("func|class|struct|enum|actor|protocol|typealias|associatedtype"),),
)

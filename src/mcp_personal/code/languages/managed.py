"""Java, Kotlin and C#."""

from mcp_personal.code.grammars import Grammar, after_keyword
from mcp_personal.code.languages.overwriting import overwrite_group

# A type and then a name, as in `public List<T> NAME(`, on a line that is not a statement.
TYPED_METHOD = r"(?!\s*(?:return|new|throw|await|else|[/*]))[^=(]*[\w>\]?)] +NAME *(?:<.*>)?\("
AFTER_TYPE_USE = r"\s++(?!extends|implements|where)\w|>"


def mend_kotlin(source: bytes) -> bytes:
    # The grammar wants a class's last member ended, also where the class is one line.
    one_line_class = rb"\b(?:class|interface|object) [^{\n]*\{ (?:\w+ )*(?:fun|val|var) .*( )\}\r?$"
    # It takes an annotation's arguments, and a bare class after them, for an expression.
    annotation_arguments = rb"^@\w+(\(.*\))(?=\s+(?:@.*\s+)*(?:\w+ )?annotation class)"
    return overwrite_group(overwrite_group(source, one_line_class, b";"), annotation_arguments, b"")


JAVA_GRAMMAR = Grammar(
    name="Java",
    parser="Java",
    endings=".java",
    query="""
    [(line_comment) (block_comment)] @comment
    (class_declaration name: (_) @name) @class
    (record_declaration name: (_) @name) @class
    (record_declaration parameters: (_ (formal_parameter name: (_) @name) @property))
    (record_declaration parameters: (_ (spread_parameter (_ name: (_) @name)) @property))
    (interface_declaration name: (_) @name) @interface
    (annotation_type_declaration name: (_) @name) @interface
    (superclass (_) @base)
    (super_interfaces (type_list (_) @base))
    (extends_interfaces (type_list (_) @base))
    (enum_declaration name: (_) @name) @enum
    (enum_constant name: (_) @name) @constant
    (method_declaration name: (_) @name) @method
    (annotation_type_element_declaration name: (_) @name) @method
    (constructor_declaration name: (_) @name) @constructor
    (compact_constructor_declaration name: (_) @name) @constructor
    (constant_declaration declarator: (_ name: (_) @name)) @constant
    (field_declaration (modifiers "static" "final") declarator: (_ name: (_) @name)) @constant
    (field_declaration declarator: (_ name: (_) @name)) @property
    """,
    shapes=(
        after_keyword("class|record|interface|enum"),
        r".*\bstatic [^=(]* NAME *(?:[=;]|$)",
        TYPED_METHOD,
    ),
    after_use=AFTER_TYPE_USE,
)
KOTLIN_GRAMMAR = Grammar(
    name="Kotlin",
    parser="Kotlin",
    endings=".kt .kts",
    query="""
    [(line_comment) (block_comment)] @comment
    (function_declaration name: (_) @name) @function
    (class_declaration "interface" name: (_) @name) @interface
    (class_declaration name: (_) @name (enum_class_body)) @enum
    (class_declaration name: (_) @name) @class
    (object_declaration name: (_) @name) @class
    (companion_object name: (_) @name) @class
    (secondary_constructor "constructor" @name) @constructor
    (delegation_specifier) @base
    (enum_entry (identifier) @name) @constant
    (type_alias type: (_) @name) @type
    (property_declaration (modifiers (property_modifier))
        (variable_declaration (identifier) @name)) @constant
    (source_file (property_declaration (variable_declaration (identifier) @name)) @variable)
    (class_body (property_declaration (variable_declaration (identifier) @name)) @property)
    (enum_class_body (property_declaration (variable_declaration (identifier) @name)) @property)
    (class_parameter ["val" "var"] (identifier) @name) @property
    """,
    shapes=(
        after_keyword("class|interface|object|typealias|const val"),
        r".*\bfun (?:[^(]*[ .])?NAME *\(",
        r".*\bva[lr] [^=(:]*\.NAME",  # An extension property.
    ),
    prepare=mend_kotlin,
)
CSHARP_GRAMMAR = Grammar(
    name="C#",
    parser="C#",
    endings=".cs",
    query="""
    (comment) @comment
    (namespace_declaration name: (_) @name) @namespace
    (file_scoped_namespace_declaration name: (_) @name) @namespace
    (class_declaration name: (_) @name) @class
    (record_declaration name: (_) @name) @class
    (record_declaration (parameter_list (parameter name: (_) @name) @property))
    (struct_declaration name: (_) @name) @struct
    (interface_declaration name: (_) @name) @interface
    (base_list (_) @base)
    (enum_declaration name: (_) @name) @enum
    (enum_member_declaration name: (_) @name) @constant
    (delegate_declaration name: (_) @name) @type
    (method_declaration name: (_) @name) @method
    (local_function_statement name: (_) @name) @function
    (constructor_declaration name: (_) @name) @constructor
    (property_declaration name: (_) @name) @property
    (event_declaration name: (_) @name) @property
    (field_declaration (modifier "const") (_ (variable_declarator name: (_) @name))) @constant
    (field_declaration (_ (variable_declarator name: (_) @name))) @property
    (event_field_declaration (_ (variable_declarator name: (_) @name))) @property
    """,
    shapes=(
        after_keyword("class|record|struct|interface|enum"),
        r".*\b(?:public|internal|protected|private|const) [^=]* NAME *(?:[=;{(<]|$)",
        TYPED_METHOD,
        r"\s*+(?!return|await|throw|new|else)[\w<>\[\]?, ]*[\w>\]?] [\w.<>, ]+\.NAME *(?:[({=]|$)",
        r"\s*+namespace [\w.]*NAME",
    ),
    after_use=AFTER_TYPE_USE,
)

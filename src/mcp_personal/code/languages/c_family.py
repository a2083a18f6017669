"""C and C++."""

from mcp_personal.code.grammars import Grammar

C_QUERY = """
    (comment) @comment
    (function_definition declarator: (_) @name) @function
    (struct_specifier name: (_) @name body: (_)) @struct
    (union_specifier name: (_) @name body: (_)) @union
    (enum_specifier name: (_) @name body: (_)) @enum
    (enumerator name: (_) @name) @constant
    (type_definition declarator: (_) @name) @type
    (type_definition type: (struct_specifier name: (_) @base !body))
    (translation_unit (declaration declarator: (_) @name) @variable)
    (declaration_list (declaration declarator: (_) @name) @variable)
    (field_declaration declarator: (_) @name) @property
"""
CPP_QUERY = """
    (template_declaration "template" @decorator parameters: (_) @decorator)
    (class_specifier name: (_) @name body: (_)) @class
    (base_class_clause [(type_identifier) (template_type) (qualified_identifier)] @base)
    (template_declaration (declaration declarator: (_) @name) @variable)
    (alias_declaration name: (_) @name) @type
    (concept_definition name: (_) @name) @type
    (namespace_definition name: (_) @name) @namespace
    (field_declaration (storage_class_specifier) declarator: (_) @name default_value: (_)) @constant
    (field_declaration declarator: (function_declarator declarator: (field_identifier) @name)
        default_value: (_)) @method
"""
C_SHAPES = (
    r"\s*+#\s*define\s+NAME",
    r"(?:\w[^=;]*[\s*&:(])?NAME\)?\s*\((?:[^;]*$|[^;]*\{)",  # int NAME(void)
    r"\s*+(?:\w++ )*?(?:struct|union|enum)\s(?:[^;,*=]*\s)?NAME\s*(?:[{:]|/[/*]|$)",
    r"\s*+typedef\s.*NAME\s*(?:[;,\[(]|\)\s*(?:\(|$)|__|$)",
    r"\s*+\}[\w\s*,()]*NAME\s*[;,]",  # } NAME;
    r"[A-Z][A-Z0-9_]*\(NAME[,)][^;]*$",  # SYSCALL_DEFINE1(NAME, ...)
    r"static [A-Z][A-Z0-9_]*\(NAME\)",  # static LIST_HEAD(NAME);
    r"(?!extern|(?:struct|union|enum|class) NAME)\w[^(=]*[\s*]NAME\s*(?:[=\[;]|__)",  # int NAME;
)
CPP_SHAPES = (
    r"\s*+(?:template\b.*>\s*)?(?:class|struct)\s(?:[^;,*=<]*\s)?NAME\s*(?:[{:<]|final|/[/*]|$)",
    r"\s*+(?:template\b.*>\s*)?(?:using|concept) +NAME *(?:=|$)",
    r"(?=[^;(]*+\()[^=(.]*(?:[\w>] +|[*&]|::)NAME *\((?:[^;]*$|[^;]*\{)",  # A method.
    r"\s++NAME\([^;]*(?:\{|\) *:)",  # A constructor.
)
# `NAME *next` uses a type, and `NAME(a);` calls or declares a function.
AFTER_C_USE = (
    r"\s*+(?:[*&]|(?!__|[A-Z_]{3}|final\b)[a-zA-Z_]|\([^{]*\);)"
    r"|(?<=struct NAME)[;,)]|(?<=case NAME):"
)

C_GRAMMAR = Grammar(
    name="C",
    parser="C",
    endings=".c",
    query=C_QUERY,
    shapes=C_SHAPES,
    after_use=AFTER_C_USE,
    preprocessed=True,
    sectioned=True,
)
CPP_GRAMMAR = Grammar(
    name="C++",
    parser="C++",
    endings=".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tcc .inl .cu .cuh .ino",
    query=CPP_QUERY + C_QUERY,
    shapes=(*C_SHAPES, *CPP_SHAPES),
    after_use=AFTER_C_USE,
    programs="c++",
    preprocessed=True,
)

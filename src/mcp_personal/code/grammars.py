"""Each language as a row of data: its files, and what a definition looks like in them.

A row's `query` is in tree-sitter's query language. A pattern captures a definition under its kind,
such as `@function`, and its `@name`; `@parent` names an owner that does not enclose it. Of two
patterns that capture one name, the earlier holds. `@comment` and `@decorator` mark what belongs
to the definition below them.

A row's `shapes` are regexes for the start of a line on which NAME is likely to be
defined. They only choose which files are worth parsing first: the parser decides.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Grammar:
    name: str
    endings: str  # Of file names.
    query: str
    shapes: tuple[str, ...] = ()
    programs: str = ""  # What the first line of a file with no ending may name.
    preprocessed: bool = False  # By the C preprocessor.
    sectioned: bool = False  # A `}` that begins a line ends a part that can be parsed alone.
    # Regexes whose group 1 trips the grammar, each with what it is to read there instead.
    rewrites: tuple[tuple[bytes, bytes], ...] = ()

    def rewritten(self, source: bytes) -> bytes:
        text = bytearray(source)
        for pattern, stand_in in self.rewrites:
            for match in re.finditer(pattern, source, re.MULTILINE):
                text[match.start(1) : match.end(1)] = stand_in.ljust(len(match[1]))
        return bytes(text)


def after_keyword(keywords: str) -> str:
    return rf"(?:.*\W)?(?:{keywords})[ \t]+NAME"


# A type and then a name, as in `public List<T> NAME(`, on a line that is not a statement.
TYPED_METHOD = r"(?!\s*(?:return|new|throw|await|else|[/*]))[^=(]*[\w>\]?)] +NAME *(?:<.*>)?\("
C_SHAPES = (
    r"\s*+#\s*define\s+NAME",
    r"(?:\w[^=;]*[\s*&:(])?NAME\)?\s*\((?:[^;]*$|[^;]*\{)",
    r"\s*+(?:\w++ )*?(?:struct|union|enum)\s(?:[^;,*=]*\s)?NAME\s*(?:[{:]|/[/*]|$)",
    r"\s*+typedef\s.*NAME\s*(?:[;,\[(]|\)\s*(?:\(|$)|__|$)",
    r"\s*+\}[\w\s*,()]*NAME\s*[;,]",
    r"[A-Z][A-Z0-9_]*\(NAME[,)][^;]*$",
    r"(?!extern|(?:struct|union|enum|class) NAME)\w[^(=]*[\s*]NAME\s*(?:[=\[;]|__)",
)

C_QUERY = """
    (comment) @comment
    (function_definition declarator: (_) @name) @function
    (struct_specifier name: (_) @name body: (_)) @struct
    (union_specifier name: (_) @name body: (_)) @union
    (enum_specifier name: (_) @name body: (_)) @enum
    (enumerator name: (_) @name) @constant
    (type_definition declarator: (_) @name) @type
    (translation_unit (declaration declarator: (_) @name) @variable)
    (declaration_list (declaration declarator: (_) @name) @variable)
"""
SCRIPT_QUERY = """
    (comment) @comment
    [(decorator) (function_signature) (export_statement (function_signature))] @decorator
    (function_declaration name: (_) @name) @function
    (generator_function_declaration name: (_) @name) @function
    (class_declaration name: (_) @name) @class
    (abstract_class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @interface
    (type_alias_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @enum
    (enum_body name: (_) @name @constant)
    (enum_assignment name: (_) @name) @constant
    (internal_module name: (_) @name) @namespace
    (module name: (identifier) @name) @namespace
    (method_definition name: (_) @name) @method
    (abstract_method_signature name: (_) @name) @method
    (interface_body (method_signature name: (_) @name) @method)
    (public_field_definition name: (_) @name value: FUNCTION) @method
    (public_field_definition name: (_) @name) @property
    (interface_body (property_signature name: (_) @name) @property)
    (pair key: (property_identifier) @name value: FUNCTION) @method
    (variable_declarator name: (identifier) @name value: FUNCTION) @function
    (variable_declarator name: (identifier) @name value: (class)) @class
    (assignment_expression
        left: (member_expression
            object: (member_expression object: (_) @parent property: (_) @_prototype)
            property: (_) @name)
        right: FUNCTION (#eq? @_prototype "prototype")) @method
    (assignment_expression
        left: [(identifier) @name (member_expression property: (_) @name)]
        right: FUNCTION (#not-eq? @name "exports")) @function
    (function_expression name: (_) @name) @function
    (class name: (_) @name) @class
    (variable_declarator name: (identifier) @name value: (_) @_value
        (#match? @_value "^(await +)?(require|import)[(]")) @import
    (program (lexical_declaration "const" (variable_declarator name: (identifier) @name) @constant))
    (export_statement (_ "const" (variable_declarator name: (identifier) @name) @constant))
    (program (_ (variable_declarator name: (identifier) @name) @variable))
    (export_statement (_ (variable_declarator name: (identifier) @name) @variable))
""".replace("FUNCTION", "[(arrow_function) (function_expression) (generator_function)]")
SCRIPT_SHAPES = (
    after_keyword(r"function ?\*?|class|interface|enum|namespace"),
    r".*\btype +NAME *[<=]",
    r"(?:export +)?(?:declare +)?(?:const|let|var) +NAME",
    r".*NAME *(?::.*)?[=:] *(?:async\b|function\b|class\b|<|.*=>|\(\{?\s*$)",
    r"\s*+(?:\w+ +)*\*?NAME\??(?:<.*>)? *\((?:.*[{}]|.*\) *:.*)?\s*$",
)

GRAMMARS = (
    Grammar(
        "Python",
        ".py .pyi .pyw",
        """
        (comment) @comment
        (decorator) @decorator
        (function_definition name: (_) @name) @function
        (class_definition name: (_) @name) @class
        (type_alias_statement left: (type [(identifier) @name (_ (identifier) @name)])) @type
        (assignment left: (identifier) @name right: (lambda)) @function
        (assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @variable
        """,
        (after_keyword("def|class"), r"(?:type )?NAME *[:=]"),
        programs="python",
    ),
    Grammar(
        "TypeScript",
        ".ts .mts .cts",
        SCRIPT_QUERY,
        SCRIPT_SHAPES,
    ),
    Grammar(
        "JavaScript",
        ".js .jsx .mjs .cjs .tsx",
        SCRIPT_QUERY,
        SCRIPT_SHAPES,
        programs="node",
    ),
    Grammar(
        "Go",
        ".go",
        """
        (comment) @comment
        (function_declaration name: (_) @name) @function
        (method_declaration receiver: (_ (_ type: (_) @parent)) name: (_) @name) @method
        (method_elem name: (_) @name) @method
        (type_spec name: (_) @name type: (struct_type)) @struct
        (type_spec name: (_) @name type: (interface_type)) @interface
        (type_spec name: (_) @name) @type
        (type_alias name: (_) @name) @type
        (const_spec (identifier) @name) @constant
        (var_spec (identifier) @name) @variable
        """,
        (
            r"(?:func(?: \(.*\))?|type|const|var) NAME",
            r"\tNAME(?: +(?:[\w.]+ +)?= | +struct \{| +interface \{|\s*$| +//)",
        ),
    ),
    Grammar(
        "Rust",
        ".rs",
        """
        [(line_comment) (block_comment)] @comment
        (attribute_item) @decorator
        (function_item name: (_) @name) @function
        (trait_item (_ (function_signature_item name: (_) @name) @method))
        (struct_item name: (_) @name) @struct
        (union_item name: (_) @name) @union
        (enum_item name: (_) @name) @enum
        (enum_variant name: (_) @name) @constant
        (trait_item name: (_) @name) @trait
        (type_item name: (_) @name) @type
        (associated_type name: (_) @name) @type
        (const_item name: (_) @name) @constant
        (static_item name: (_) @name) @variable
        (macro_definition name: (_) @name) @macro
        (mod_item name: (_) @name) @namespace
        (impl_item type: (_) @name) @extension
        """,
        (
            after_keyword(
                "fn|struct|union|enum|trait|type|const|static|static mut|mod|macro_rules!"
            ),
        ),
        # The grammar reads no items within `some_macro! { ... }`, but does within `extern { ... }`.
        rewrites=((rb"^(\w{5,}!| *cfg_\w+!) \{", b"extern"),),
    ),
    Grammar(
        "C",
        ".c",
        C_QUERY,
        C_SHAPES,
        preprocessed=True,
        sectioned=True,
    ),
    Grammar(
        "C++",
        ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tcc .inl .cu .cuh .ino",
        C_QUERY
        + """
        (template_declaration "template" @decorator parameters: (_) @decorator)
        (class_specifier name: (_) @name body: (_)) @class
        (template_declaration (declaration declarator: (_) @name) @variable)
        (alias_declaration name: (_) @name) @type
        (concept_definition name: (_) @name) @type
        (namespace_definition name: (_) @name) @namespace
        (field_declaration (storage_class_specifier) declarator: (_) @name default_value: (_))
            @constant
        """,
        (
            *C_SHAPES,
            r"\s*+(?:template\b.*>\s*)?(?:class|struct)\s(?:[^;,*=<]*\s)?NAME\s*(?:[{:<]|final|/[/*]|$)",
            r"\s*+(?:template\b.*>\s*)?(?:using|concept) +NAME *(?:=|$)",
            r"(?=[^;(]*+\()[^=(.]*(?:[\w>] +|[*&]|::)NAME *\((?:[^;]*$|[^;]*\{)",
            r"\s++NAME\([^;]*(?:\{|\) *:)",
        ),
        preprocessed=True,
        programs="c++",
    ),
    Grammar(
        "Java",
        ".java",
        """
        [(line_comment) (block_comment)] @comment
        (class_declaration name: (_) @name) @class
        (record_declaration name: (_) @name) @class
        (interface_declaration name: (_) @name) @interface
        (annotation_type_declaration name: (_) @name) @interface
        (enum_declaration name: (_) @name) @enum
        (enum_constant name: (_) @name) @constant
        (method_declaration name: (_) @name) @method
        (annotation_type_element_declaration name: (_) @name) @method
        (constructor_declaration name: (_) @name) @constructor
        (constant_declaration declarator: (_ name: (_) @name)) @constant
        (field_declaration (modifiers "static" "final") declarator: (_ name: (_) @name)) @constant
        (field_declaration declarator: (_ name: (_) @name)) @property
        """,
        (
            after_keyword("class|record|interface|enum"),
            r".*\bstatic [^=(]* NAME *(?:[=;]|$)",
            TYPED_METHOD,
        ),
    ),
    Grammar(
        "C#",
        ".cs",
        """
        (comment) @comment
        (namespace_declaration name: (_) @name) @namespace
        (class_declaration name: (_) @name) @class
        (record_declaration name: (_) @name) @class
        (struct_declaration name: (_) @name) @struct
        (interface_declaration name: (_) @name) @interface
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
        (
            after_keyword("class|record|struct|interface|enum"),
            r".*\b(?:public|internal|protected|private|const) [^=]* NAME *(?:[=;{(<]|$)",
            TYPED_METHOD,
        ),
    ),
    Grammar(
        "Ruby",
        ".rb .rake .gemspec rakefile gemfile",
        """
        (comment) @comment
        (method name: (_) @name) @function
        (singleton_method name: (_) @name) @method
        (alias name: (_) @name) @function
        (class name: (_) @name) @class
        (module name: (_) @name) @module
        (assignment left: (constant) @name) @constant
        (call method: (_) @_call arguments: (_ (simple_symbol) @name)
            (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")) @property
        (call method: (_) @_call arguments: (_ . (simple_symbol) @name)
            (#any-of? @_call "alias_method" "define_method")) @function
        """,
        (r".*\b(?:def|class|module) +(?:[\w:]+[.:])?NAME",),
        programs="ruby",
    ),
    Grammar(
        "PHP",
        ".php .phtml",
        """
        (comment) @comment
        (function_definition name: (_) @name) @function
        (method_declaration name: (_) @name) @method
        (class_declaration name: (_) @name) @class
        (interface_declaration name: (_) @name) @interface
        (trait_declaration name: (_) @name) @trait
        (enum_declaration name: (_) @name) @enum
        (enum_case name: (_) @name) @constant
        (const_declaration (const_element . (name) @name)) @constant
        (property_declaration (property_element name: (_ (name) @name))) @property
        (assignment_expression left: (variable_name (name) @name)
            right: [(arrow_function) (anonymous_function)]) @function
        (function_call_expression function: (name) @_call
            arguments: (_ . (argument (_ (string_content) @name))) (#eq? @_call "define")) @constant
        """,
        (after_keyword("function|class|interface|trait|enum|const"),),
        programs="php",
    ),
    Grammar(
        "Kotlin",
        ".kt .kts",
        """
        [(line_comment) (block_comment)] @comment
        (function_declaration name: (_) @name) @function
        (class_declaration "interface" name: (_) @name) @interface
        (class_declaration name: (_) @name (enum_class_body)) @enum
        (class_declaration name: (_) @name) @class
        (object_declaration name: (_) @name) @class
        (enum_entry (identifier) @name) @constant
        (type_alias type: (_) @name) @type
        (property_declaration (modifiers (property_modifier))
            (variable_declaration (identifier) @name)) @constant
        (source_file (property_declaration (variable_declaration (identifier) @name)) @variable)
        (class_body (property_declaration (variable_declaration (identifier) @name)) @property)
        (class_parameter ["val" "var"] (identifier) @name) @property
        """,
        (
            after_keyword("class|interface|object|typealias|const val"),
            r".*\bfun (?:[^(]*[ .])?NAME *\(",
        ),
        rewrites=(
            # The grammar wants a class's last member ended, also where the class is one line.
            (rb"\b(?:class|interface|object) [^{\n]*\{ (?:\w+ )*(?:fun|val|var) .*( )\}\r?$", b";"),
            # It takes an annotation's arguments, and a bare class after them, for an expression.
            (rb"^@\w+(\(.*\))(?=\s+(?:@.*\s+)*(?:\w+ )?annotation class)", b""),
        ),
    ),
    Grammar(
        "Swift",
        ".swift",
        """
        [(comment) (multiline_comment)] @comment
        (function_declaration name: (simple_identifier) @name) @function
        (protocol_function_declaration name: (simple_identifier) @name) @method
        (init_declaration "init" @name) @constructor
        (class_declaration "extension" name: (_) @name) @extension
        (class_declaration "struct" name: (_) @name) @struct
        (class_declaration "enum" name: (_) @name) @enum
        (class_declaration name: (_) @name) @class
        (protocol_declaration name: (_) @name) @interface
        (typealias_declaration "typealias" . (type_identifier) @name) @type
        (enum_entry name: (_) @name) @constant
        (source_file (property_declaration name: (_ (simple_identifier) @name)) @variable)
        (class_declaration (_ (property_declaration name: (_ (simple_identifier) @name)) @property))
        (protocol_property_declaration name: (_ (simple_identifier) @name)) @property
        """,
        (after_keyword("func|class|struct|enum|actor|protocol|typealias"),),
    ),
    Grammar(
        "Shell",
        ".sh .bash .zsh .ksh .bashrc .zshrc",
        """
        (comment) @comment
        (function_definition name: (_) @name) @function
        (program (variable_assignment name: (variable_name) @name) @variable)
        (program (declaration_command (variable_assignment name: (variable_name) @name)) @variable)
        """,
        (after_keyword("function"), r"\s*+NAME *\(\)\s*(?:[{(#]|$)"),
        programs="sh bash zsh ksh dash shell",
    ),
    Grammar(
        "Markdown",
        ".md .markdown .mdx",
        """
        (atx_heading heading_content: (_) @name) @heading
        (setext_heading heading_content: (_) @name) @heading
        """,
    ),
)

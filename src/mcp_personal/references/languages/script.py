"""The rules of TypeScript and JavaScript, with ES modules and CommonJS."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    NULL_VALUE,
    BuiltIn,
    Declaration,
    DeclarationKind,
    ElementOf,
    Expression,
    FunctionType,
    ModuleAt,
    Named,
    OneOf,
)
from mcp_personal.references.languages.containers import SCRIPT_CONTAINER_METHODS
from mcp_personal.references.languages.language import (
    Language,
    LibraryValue,
    Translations,
    kinds_by_role,
    unknown_value,
    word_set,
)
from mcp_personal.references.languages.script_declarations import (
    SCRIPT_TYPE_BODIES,
    is_type_of_literal,
    script_assigned_member,
    script_attribute,
    script_class_bases,
    script_export,
    script_import,
    script_literal_key,
    script_source,
    script_type_members,
)
from mcp_personal.references.languages.script_forms import (
    COMMONJS_EXPORT,
    SCRIPT_CLASSES,
    SCRIPT_FORMS,
    SCRIPT_FUNCTIONS,
    SCRIPT_LAMBDAS,
    SCRIPT_PATTERNS,
    SCRIPT_SIGNATURES,
    script_doc_type,
    script_initial_value,
    script_loop_value,
    script_parameter,
    script_string,
)
from mcp_personal.references.languages.script_modules import script_module
from mcp_personal.references.languages.script_variables import (
    SCRIPT_NAMESPACES,
    SCRIPT_SCOPES,
    is_requiring,
    script_refined,
    script_visibility,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    ancestors,
    child,
    children,
    descendants,
    first_child,
    has_child,
    nearest,
    node_role,
    node_text,
    node_type,
)
from mcp_personal.references.project import ProjectFiles, SourceModule
from mcp_personal.search.programs.patterns import escape_regex

# As in `import "../"`. The quotes are not escaped, since older ripgreps refuse that.
ONLY_DOTS_PATH = """['"][./]+['"]"""
MAX_REST_ARGUMENTS = 12
# What their members give is never an object of the project's.
SCRIPT_PLAIN_OWNERS = r"(?:primitive|string|number|Math|Date|RegExp|URL|Headers|Request|Response)\."
INTERFACE_BODY = re.compile(rb"interface \w[^\n]*\n(?:[ \t>][^\n]*\n|\r?\n)*+")
UNENDED_MEMBER = re.compile(
    rb"(?m)(^[ \t]*+(?![/*])[^\n]*(?:[\w)\]}]|(?<!=)>)\r?\n"  # A line that ends a member,
    rb"(?:[ \t]*(?://[^\n]*|/?\*[^\n]*)?\r?\n)*+[ \t]*)[ \t](?=<)"  # any comments, and a `<`.
)


class ScriptLanguage(Language):
    forms = SCRIPT_FORMS
    patterns = SCRIPT_PATTERNS
    references: ClassVar[Translations] = {
        **dict.fromkeys(
            word_set(
                "member_expression.property nested_type_identifier.name nested_identifier.property"
            ),
            above,
        ),
        **dict.fromkeys(("import_specifier.name", "export_specifier.name"), script_source),
        "jsx_attribute": script_attribute,
    }
    definitions: ClassVar[dict[str, DeclarationKind]] = {
        **{f"{each}.name": "function" for each in SCRIPT_SIGNATURES},
        **{f"{each}.name": "type" for each in SCRIPT_CLASSES | SCRIPT_NAMESPACES},
        "interface_declaration.name": "type",
        "type_alias_declaration.name": "type",
        "enum_declaration.name": "type",
        "type_parameter.name": "type parameter",
    }
    binders: ClassVar[Translations] = {
        **dict.fromkeys(
            word_set(
                "variable_declarator.name public_field_definition.name property_signature.name"
            ),
            script_initial_value,
        ),
        **dict.fromkeys(
            word_set(
                "required_parameter.pattern optional_parameter.pattern arrow_function.parameter"
            ),
            script_parameter,
        ),
        **dict.fromkeys(
            ("catch_clause.parameter", "enum_body.name", "enum_assignment.name"), unknown_value
        ),
        "for_in_statement.left": script_loop_value,
        "pair.key": lambda node: child(node.parent, "value"),
    }
    scopes = SCRIPT_SCOPES
    holders = SCRIPT_CLASSES | SCRIPT_TYPE_BODIES | word_set("object enum_declaration")
    functions = SCRIPT_FUNCTIONS
    imports = word_set("import_statement export_clause")
    name_wrappers = word_set(
        "member_expression.property nested_type_identifier.name generic_type.name "
        "non_null_expression await_expression"
    )
    use_kinds: ClassVar[dict[str, str]] = kinds_by_role(
        call="call_expression.function new_expression.constructor decorator "
        "jsx_opening_element.name jsx_self_closing_element.name",
        subclass="extends_clause.value implements_clause extends_type_clause.type",
        write="assignment_expression.left augmented_assignment_expression.left "
        "update_expression.argument pair.key",
    )
    declaring_line = (
        r"(?:function\W*|class |interface |type |enum |namespace |const |let |var )\s*NAME"
        r"|(?:^|[{,(])\s*(?:\w+ +)*\*?NAME[?!]?\s*"
        r"(?:[:=<,]|\((?:.*[{(]|.*\):.*)?\s*$|\(.*\)\s*[:{])"
        r"|\.NAME *=[^=]"
    )

    binds_in_order = False
    constructor_name = "constructor"
    global_names = r"[A-Z]\w*|console|process|document|crypto|performance|navigator"
    neighbours = r"astro|coffee|ejs|marko|hbs"
    any_types = word_set("any unknown object Object Function")
    transparent_types = word_set(
        "Promise PromiseLike Awaited Partial Required Readonly NonNullable Pick Omit Exclude "
        "Extract InstanceType"
    )
    map_types = word_set("Map WeakMap ReadonlyMap Record")
    container_types = word_set("Array ReadonlyArray tuple Map WeakMap ReadonlyMap Set ReadonlySet")
    container_methods = SCRIPT_CONTAINER_METHODS

    def parser_text(self, text: bytes, parse: Callable[[bytes], Node]) -> bytes:
        """The parser needs a `;` before a generic call signature, which TypeScript does not."""
        return INTERFACE_BODY.sub(lambda body: UNENDED_MEMBER.sub(rb"\1;", body[0]), text)

    def declaration(self, node: Node, name: str) -> Declaration | None:
        if found := script_export(node, name) or script_import(node, name):
            return found
        if node_role(node) == "member_expression.property":
            return script_assigned_member(node, name)
        if node.type == "shorthand_property_identifier":
            return script_literal_key(node, name)
        if node_role(node) == "for_in_statement.left" and not child(node.parent, "kind"):
            return None  # `for (a of b)` assigns to a variable that is declared elsewhere.
        found = super().declaration(node, name)
        return found and script_visibility(script_refined(found))

    def reference(self, node: Node) -> Expression:
        if node_role(node) == "pair_pattern.key":
            value = self.variable(above(node), node_text(node))
            return value and value.value
        if (
            node.type in ("property_identifier", "statement_identifier")
            and node_role(node) not in self.references
        ):
            return BuiltIn("label")
        if node_role(node).endswith("_element.name") and node_text(node).islower():
            return BuiltIn("tag")
        return super().reference(node)

    def defined_name(self, node: Node) -> Node | None:
        if node.type not in (*SCRIPT_LAMBDAS, "class", "object"):
            return child(node, "name")
        holder = above(node)
        if holder.type == "arguments" and above(holder, 2).type == "variable_declarator":
            holder = above(holder, 2)  # As in `const save = debounce(() => ...)`.
            if nearest(holder, self.functions):
                return None
        left = child(holder, "left") if holder.type == "assignment_expression" else None
        return child(holder, "name", "key") or child(left, "property") or child(node, "name")

    def test_title(self, node: Node) -> str:
        for call in ancestors(node):
            title = first_child(child(call, "arguments"))
            is_test = (
                node_type(title) in ("string", "template_string") and call.type == "call_expression"
            )
            if is_test and re.match(r"(?:it|test|describe)\b", node_text(child(call, "function"))):
                return script_string(title)
        return ""

    def bases(self, node: Node) -> Sequence[Expression]:
        if node.type in SCRIPT_CLASSES:
            return script_class_bases(node)
        if node.type == "object":
            return [first_child(each) for each in children(node, "spread_element")]
        if node.type == "type_alias_declaration":
            return [child(node, "value")]
        return children(first_child(node, "extends_type_clause"))

    def type_bound(self, parameter: Node) -> Expression:
        return child(parameter, "constraint", "value")

    def function_types(self, node: Node) -> Sequence[FunctionType]:
        if node.type not in SCRIPT_SIGNATURES:
            calls = script_type_members(node, "call_signature")
            return [function for call in calls for function in self.function_types(call)]
        parameters: list[Expression] = []
        for each in children(child(node, "parameters")):
            if node_type(child(each, "pattern")) == "rest_pattern":
                listed = first_child(child(each, "type"))
                is_tuple = node_type(listed) == "tuple_type"
                parameters += (
                    children(listed) if is_tuple else [ElementOf(listed)] * MAX_REST_ARGUMENTS
                )
            elif node_type(child(each, "pattern")) != "this":
                parameters.append(child(each, "type"))
        return [FunctionType(self.result(node), parameters)]

    def result(self, function: Node) -> Expression:
        declared = child(function, "return_type", "type") or script_doc_type(
            function, "@returns? TYPE"
        )
        body = child(function, "body")
        if declared or node_type(body) != "statement_block":
            return declared or body
        exits = descendants(body, ("return_statement",), self.functions | self.holders)
        return OneOf([first_child(each) or NULL_VALUE for each in exits] or [None])

    def element_type(self, node: Node, in_loop: bool) -> Expression:
        signatures = script_type_members(node, "index_signature")
        return child(signatures[0], "type") if signatures else None

    def any_member(self, node: Node) -> Expression:
        return self.element_type(node, in_loop=False)

    def required_members(self, node: Node) -> list[str]:
        members = script_type_members(node, "method_signature", "property_signature")
        return [node_text(child(each, "name")) for each in members if not has_child(each, "?")]

    def narrowed_types(self, node: Node) -> list[Expression]:
        function = nearest(node, self.functions)
        if not function or node.type not in ("identifier", "member_expression"):
            return []
        before = (function.text or b"")[: node.start_byte - function.start_byte]
        test = rb"%b instanceof (\w+)" % re.escape(node.text or b"")
        names = re.findall(test, before) if b"instanceof" in before else []
        return [Named(name.decode(), node) for name in names[-1:]]

    def is_member_only(self, node: Node) -> bool:
        return node_role(node) in ("pair.key", "method_definition.name", "jsx_attribute")

    def use_kind(self, node: Node) -> str:
        if is_requiring(nearest(node, ("variable_declarator", *self.scopes))):
            return "import"
        return "subclass" if is_type_of_literal(node) else super().use_kind(node)

    def library_result(self, function: LibraryValue) -> LibraryValue | None:
        is_plain = re.match(SCRIPT_PLAIN_OWNERS, function.name) and function.short_name != "json"
        return LibraryValue("primitive") if is_plain else None

    def module(
        self, project: ProjectFiles, importer: str, spelling: str
    ) -> SourceModule | LibraryValue | None:
        return script_module(project, importer, spelling)

    def submodule(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> SourceModule | None:
        return module if name in ("default", COMMONJS_EXPORT) else None

    def reexports(self, root: Node) -> Sequence[Expression]:
        starred = (each for each in children(root, "export_statement") if has_child(each, "*"))
        found: list[Expression] = [
            ModuleAt(script_string(child(each, "source"))) for each in starred
        ]
        for statement in children(root, "expression_statement"):
            assignment = first_child(statement)
            if node_text(child(assignment, "left")) == COMMONJS_EXPORT:
                found.append(child(assignment, "right"))
        return found

    def may_leak(self, mentions: Iterable[Node], text: bytes) -> bool:
        """A statement of its own may export it, and in a file with no exports it is a global."""
        stops = ("export_statement", "expression_statement", "statement_block")
        statements = (node_text(nearest(leaf, stops)) for leaf in mentions)
        is_exported = any(each.startswith(("export", COMMONJS_EXPORT)) for each in statements)
        return is_exported or not re.search(rb"\bexports?\b", text)

    def imported_modules(self, statement: Node) -> Iterable[Expression]:
        source = child(statement, "source")
        if node_text(child(statement, "function")) in ("require", "import", "vi.mock", "jest.mock"):
            source = first_child(child(statement, "arguments"), "string")
        return [ModuleAt(script_string(source))] if source else []

    def module_word(self, path: str) -> str:
        folder, name = posixpath.split(path)
        stem = escape_regex(name.partition(".")[0])
        if stem != "index":
            return stem
        package = posixpath.basename(re.sub(r"/(?:src|lib)$", "", folder))
        folder_name = escape_regex(posixpath.basename(folder))
        return f"index|{folder_name}|{escape_regex(package)}|{ONLY_DOTS_PATH}"

    def default_import_line(self, path: str) -> str:
        source = rf"""['"][^'"]*(?:{self.module_word(path)})"""
        named = rf"([\w$]+)(?: *, *\{{.*\}})? +from +{source}"
        return rf"import +(?:type +)?{named}|([\w$]+) *= *require\({source}|default +as +([\w$]+)"

"""Go's rules."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    ELEMENT_TYPE,
    BuiltIn,
    Declaration,
    DeclarationKind,
    DefinedAt,
    ElementOf,
    Expression,
    FunctionType,
    ModuleAt,
    methods_like,
)
from mcp_personal.references.languages.go_forms import (
    GO_BINDERS,
    GO_FORMS,
    GO_FUNCTIONS,
    GO_SIGNATURES,
    go_assigned,
    go_import,
    go_literal_key,
    go_parameter_types,
)
from mcp_personal.references.languages.go_modules import (
    GO_METHOD_SHAPE,
    GO_OWN_PACKAGE,
    GO_TOP_LEVEL_SHAPES,
    go_declaring_files,
    go_module,
    go_package_clause,
    go_package_name,
)
from mcp_personal.references.languages.language import (
    Language,
    LibraryValue,
    Translations,
    kinds_by_role,
    word_set,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    child,
    children,
    descendants,
    first_child,
    has_child,
    lies_in,
    nearest,
    node_role,
    node_text,
    node_type,
    position_of,
)
from mcp_personal.references.project import ProjectFiles, SourceModule
from mcp_personal.search.programs.patterns import escape_regex

GO_GENERIC_PACKAGES = ("slices.", "maps.", "cmp.", "iter.", "sync.Once", "unique.", "weak.")


class GoLanguage(Language):
    forms = GO_FORMS
    references: ClassVar[Translations] = {
        "selector_expression.field": above,
        "qualified_type.name": above,
        "literal_element": go_literal_key,
        "package_clause": lambda _: BuiltIn("package"),
    }
    definitions: ClassVar[dict[str, DeclarationKind]] = {
        "type_spec.name": "type",
        "type_alias.name": "type",
        "function_declaration.name": "function",
        "method_declaration.name": "function",
        "method_elem.name": "function",
        "type_parameter_declaration.name": "type parameter",
    }
    binders = GO_BINDERS
    scopes = GO_SIGNATURES | word_set(
        "block if_statement for_statement expression_switch_statement type_switch_statement "
        "expression_case type_case default_case communication_case"
    )
    holders = word_set("struct_type interface_type")
    functions = GO_FUNCTIONS
    imports = word_set("import_spec")
    name_wrappers = word_set(
        "selector_expression.field qualified_type.name generic_type.type pointer_type "
        "expression_list literal_element index_expression.operand"
    )
    use_kinds: ClassVar[dict[str, str]] = kinds_by_role(
        call="call_expression.function composite_literal.type",
        write="assignment_statement.left inc_statement dec_statement keyed_element.key",
    )
    declaring_line = r"^(?:func (?:\(.*\) )?|type |var |const |\t+(?:\w+, )*)NAME"

    global_names = r"string|error|bool|byte|rune|u?int\d*|uintptr|float\d+"
    neighbours = r"s|tmpl|templ|gohtml"
    any_types = word_set("any")
    map_types = word_set("map")
    map_item = ELEMENT_TYPE
    container_types = word_set("map slice")
    container_methods: ClassVar[dict[str, FunctionType]] = methods_like(
        "Load Swap", FunctionType(ELEMENT_TYPE)
    )

    def declaration(self, node: Node, name: str) -> Declaration | None:
        parent = above(node)
        spec = above(parent) if "string" in node.type else parent
        if spec.type == "import_spec":
            alias = node_text(child(spec, "name")) or go_package_name(go_import(spec).spelling)
            return self.placed(
                Declaration(alias, "import", node, go_import(spec), is_private=True), spec
            )
        if parent.type == "expression_list" and node.type == "identifier":
            return self.short_declaration(node, name)
        if node.type == "type_identifier" and (embedded := self.embedded_field(node, name)):
            return embedded
        found = super().declaration(node, name)
        if found and parent.type == "method_declaration":
            receiver = first_child(child(parent, "receiver"))
            return found._replace(scope=None, owner=child(receiver, "type"))
        if found and parent.type == "type_alias":
            return found._replace(value=child(parent, "type"))
        return found

    def short_declaration(self, node: Node, name: str) -> Declaration | None:
        names, statement = above(node), above(node, 2)
        if node_role(names).partition(".")[2] not in ("left", "alias") or not has_child(
            statement, ":="
        ):
            return None
        source = child(statement, "right", "value") or names
        position = position_of(node)
        value = go_assigned(position, len(children(names)), source)
        if statement.type == "range_clause":
            # A lone name is an index, a key, or what a channel or an iterator gives.
            value = ElementOf(source) if position else None
        found = Declaration(name, "variable", node, value, visible_from=source.end_byte)
        return self.placed(found, names)

    def embedded_field(self, node: Node, name: str) -> Declaration | None:
        """`struct { Base }` uses the type `Base`, and declares a field of that name."""
        whole = node
        while node_role(whole) in ("qualified_type.name", "generic_type.type"):
            whole = above(whole)
        if node_role(whole) != "field_declaration.type" or child(whole.parent, "name"):
            return None
        found = Declaration(name, "variable", node, whole, also_uses=self.reference(node))
        return self.placed(found, whole)

    def holder_type(self, holder: Node) -> Expression:
        return DefinedAt(above(holder) if above(holder).type == "type_spec" else holder)

    def bases(self, node: Node) -> Sequence[Expression]:
        body = child(node, "type") if node.type == "type_spec" else node
        if node_type(body) == "interface_type":
            return children(body, "type_elem")
        if node_type(body) == "struct_type":
            fields = children(first_child(body))
            return [child(each, "type") for each in fields if not child(each, "name")]
        return [body] if node.type == "type_spec" else []

    def type_bound(self, parameter: Node) -> Expression:
        return first_child(child(parameter, "type"))

    def function_types(self, node: Node) -> Sequence[FunctionType]:
        if node.type not in GO_SIGNATURES:
            return []
        result: Expression = child(node, "result")
        if node_type(child(node, "result")) == "parameter_list":
            results = go_parameter_types(child(node, "result"))
            result = results[0] if len(results) == 1 else BuiltIn("tuple", results)
        return [FunctionType(result, go_parameter_types(child(node, "parameters")))]

    def required_members(self, node: Node) -> list[str]:
        body = child(node, "type") if node.type == "type_spec" else node
        return [node_text(child(each, "name")) for each in children(body, "method_elem")]

    def expression(self, node: Node) -> Expression:
        if node.type == "identifier" and (case := self.switch_case_type(node)):
            return case
        return super().expression(node)

    def switch_case_type(self, node: Node) -> Node | None:
        """In `switch v := x.(type)`, `v` has the type of a case that lists only one."""
        case = node if node_role(node) == "selector_expression.operand" else None
        while case := case and nearest(case, ("type_case",)):
            if node_text(child(case.parent, "alias")) == node_text(node):
                types = case.children_by_field_name("type")
                return types[0] if len(types) == 1 and not lies_in(node, types[0]) else None
        return None

    def is_member_only(self, node: Node) -> bool:
        operand = child(node.parent, "operand")
        return node.type == "field_identifier" and node_type(operand) != "identifier"

    def use_kind(self, node: Node) -> str:
        is_embedded = self.embedded_field(node, "") is not None
        interface = nearest(node, ("interface_type", "method_elem", "type_arguments"))
        if is_embedded or node_type(interface) == "interface_type":
            return "subclass"
        return super().use_kind(node)

    def library_result(self, function: LibraryValue) -> LibraryValue | None:
        """Only generic code can return a type of the project, and little of the standard one is."""
        is_standard = not re.match(r"[^/]*\.[^/]*/", function.name)
        if is_standard and not function.name.startswith(GO_GENERIC_PACKAGES):
            return LibraryValue(function.name)
        return None

    def module(
        self, project: ProjectFiles, importer: str, spelling: str
    ) -> SourceModule | LibraryValue | None:
        return go_module(project, importer, spelling)

    def wildcards(self, node: Node) -> Sequence[Expression]:
        if node.parent:
            return []
        lists = children(node, "import_declaration")
        specs = (spec for each in lists for spec in descendants(each, self.imports, ()))
        dotted = [go_import(spec) for spec in specs if has_child(spec, "dot")]
        return [*dotted, ModuleAt(GO_OWN_PACKAGE)]

    def module_files(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> Iterable[Sequence[str]]:
        if re.fullmatch(self.global_names, name):
            return []
        return go_declaring_files(project, module, name, GO_TOP_LEVEL_SHAPES)

    def member_files(self, project: ProjectFiles, home: str, name: str) -> Iterable[Sequence[str]]:
        yield [home]
        package = SourceModule(posixpath.dirname(home), name=go_package_clause(project.text(home)))
        yield from go_declaring_files(project, package, name, [GO_METHOD_SHAPE])

    def imported_modules(self, statement: Node) -> Iterable[Expression]:
        return [go_import(statement)] if statement.type in self.imports else []

    def module_word(self, path: str) -> str:
        return escape_regex(path.split("/")[-2]) + '"'

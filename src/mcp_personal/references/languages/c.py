"""C's rules. Macros are not expanded, so a name in a macro's body is read on its own."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from mcp_personal.code.names import whole_word
from mcp_personal.references.expressions import (
    ONLY_TYPES,
    BuiltIn,
    Declaration,
    DefinedAt,
    Expression,
    FirstOf,
    FunctionType,
    MemberOf,
    ModuleAt,
    OneOf,
    ResultOf,
    name_at,
)
from mcp_personal.references.languages.language import (
    Language,
    Translations,
    kinds_by_role,
    word_set,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    child,
    children,
    first_child,
    nearest,
    node_role,
    node_text,
)
from mcp_personal.references.project import (
    ProjectFiles,
    SourceModule,
    any_line_fits,
    closest_paths,
    joined_path,
)
from mcp_personal.search.programs.patterns import escape_regex

C_RECORDS = word_set("struct_specifier union_specifier")
C_VALUES = ("function", "variable", "prototype")
C_DECLARING = word_set(
    "declaration function_definition parameter_declaration field_declaration type_definition"
)
C_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)')
# Lines that may define NAME outside any function, valid in rg and in Python.
C_DEFINING_LINE = (
    r"^(?:\w[^=;(]*[\s*])?NAME\s*(?:\([^;]*$|\(.*\{|[=\[;]|__)|^\s*#\s*define\s+NAME"
    r"|(?:struct|union|enum)\s+NAME\s*(?:\{|$)|^\}.*NAME.*;|typedef.*NAME"
)
C_CONSTANT_LINE = r"^\s*NAME\s*(?:[,=]|/[/*]|$)"
MAX_LINKED_FILES = 40
MAX_INCLUDED_FILES = 1_500


def c_included_file(project: ProjectFiles, importer: str, spelling: str) -> str | None:
    beside = joined_path(importer, "..", spelling)
    if project.has_file(beside):
        return beside
    paths = project.ending_with(spelling.lstrip("./"))
    return min(closest_paths(paths, importer), key=len, default=None)


def c_includes(project: ProjectFiles, importer: str) -> list[str]:
    """All that a file includes, directly or not, nearest first."""
    found, seen = [importer], {importer}
    for path in found:  # The list grows as it is read.
        if path not in project.includes:
            spellings = C_INCLUDE.findall(project.text(path))
            headers = (c_included_file(project, path, spelling) for spelling in spellings)
            project.includes[path] = [header for header in headers if header]
        new = [header for header in project.includes[path] if header not in seen]
        if len(found) < MAX_INCLUDED_FILES:
            seen.update(new)
            found += new
    return found[1:]


def c_tag(node: Node) -> Expression:
    if child(node, "body") and node.type in C_RECORDS:
        return DefinedAt(node)
    name = child(node, "name")
    return name and name_at(name, ONLY_TYPES)


def c_initialized(node: Node) -> Expression:
    """The type of `{...}`. An array counts as its element."""
    parent = above(node)
    if parent.type == "initializer_list":
        outer = c_initialized(parent)
        return outer if "[" in node_text(child(parent.parent, "declarator")) else None
    if parent.type == "initializer_pair":
        return c_designated(parent, parent.end_byte)
    return child(parent, "type") or child(parent.parent, "type")


def c_designated(pair: Node, end: int) -> Expression:
    """What `.a.b` reaches in an initializer, as far as the byte `end`."""
    found = c_initialized(above(pair))
    for designator in children(pair, "field_designator"):
        if designator.start_byte < end:
            found = MemberOf(found, node_text(first_child(designator)))
    return found


class CLanguage(Language):
    """Pointers and arrays count as what they hold, since `.`, `->` and `[]` all lead there."""

    forms: ClassVar[Translations] = {
        # A function and a struct may share a name, and a macro may take either.
        "identifier": lambda node: FirstOf([name_at(node, C_VALUES), name_at(node, ONLY_TYPES)]),
        "type_identifier": name_at,
        "field_expression": lambda n: MemberOf(child(n, "argument"), node_text(child(n, "field"))),
        "call_expression": lambda node: ResultOf(child(node, "function")),
        "conditional_expression": lambda node: OneOf(children(node)[1:]),
        "primitive_type": lambda node: BuiltIn(node_text(node)),
        **dict.fromkeys((*C_RECORDS, "enum_specifier"), c_tag),
        **dict.fromkeys(
            ("cast_expression", "type_descriptor", "compound_literal_expression"),
            lambda node: child(node, "type"),
        ),
        **dict.fromkeys(
            word_set(
                "parenthesized_expression pointer_expression subscript_expression "
                "update_expression assignment_expression binary_expression"
            ),
            first_child,
        ),
    }
    references: ClassVar[Translations] = {
        "field_expression.field": above,
        "field_designator": lambda node: c_designated(above(node, 2), node.end_byte),
        **{
            f"{each}.name": lambda node: name_at(node, ONLY_TYPES)
            for each in (*C_RECORDS, "enum_specifier")
        },
    }
    scopes = word_set("compound_statement for_statement function_definition")
    holders = C_RECORDS
    functions = word_set("function_definition")
    name_wrappers = word_set(
        "field_expression.field subscript_expression.argument field_designator"
    )
    use_kinds: ClassVar[dict[str, str]] = kinds_by_role(
        call="call_expression.function",
        write="assignment_expression.left update_expression.argument initializer_pair.designator",
    )
    declaring_line = (
        rf"{C_DEFINING_LINE}|{C_CONSTANT_LINE}|^\s+(?:\w+ +)*\w+[ \t*(]+NAME\)?\s*[;:\[(,]"
    )
    has_one_definition = True
    neighbours = r"c[cpx+]+|h[hpx+]*|ipp|tcc|inl|inc|def|cuh?|ino|mm?|s|asm|lds|dtsi?|[ly]|swift"

    def is_name(self, node: Node) -> bool:
        return "identifier" in node.type and node.type != "statement_identifier"

    def declaration(self, node: Node, name: str) -> Declaration | None:
        parent = above(node)
        if not self.is_name(node):
            return None
        if parent.type == "enumerator" and node_role(node).endswith(".name"):
            return self.unnested(Declaration(name, "variable", node, None))
        if parent.type.endswith("_specifier") and child(parent, "body"):
            return self.unnested(Declaration(name, "type", node, DefinedAt(parent)))
        declarator, wrappers = node, []
        while above(declarator).type.endswith("_declarator") and node_role(declarator).endswith(
            "declarator"
        ):
            declarator = above(declarator)
            wrappers.append(declarator.type)
        statement = above(declarator)
        if statement.type not in C_DECLARING or not node_role(declarator).endswith(".declarator"):
            return None
        return self.declared_by(
            statement, Declaration(name, "variable", node, child(statement, "type")), wrappers
        )

    def declared_by(
        self, statement: Node, found: Declaration, wrappers: list[str]
    ) -> Declaration | None:
        words = [node_text(each) for each in children(statement, "storage_class_specifier")]
        is_function = "function_declarator" in wrappers
        if is_function:
            found = found._replace(value=FunctionType(found.value))
        if statement.type == "parameter_declaration":
            function = nearest(
                statement,
                ("function_definition", "declaration", "field_declaration", "type_definition"),
            )
            return found._replace(scope=function or statement)
        found = self.placed(found, statement)._replace(is_private="static" in words)
        if statement.type == "function_definition":
            # A loop that is a macro, such as `for_each(a) {`, parses as a function in a function.
            return found._replace(kind="function") if found.is_top_level else None
        if statement.type == "type_definition":
            return found._replace(kind="type")
        is_pointer = wrappers[:1] == ["pointer_declarator"]
        if not found.is_member and ("extern" in words or (is_function and not is_pointer)):
            return found._replace(kind="prototype")
        return found._replace(visible_from=found.name_node.start_byte) if found.is_local else found

    def unnested(self, found: Declaration) -> Declaration:
        """Tags and enumerators are not members of a struct that they are written in."""
        return found._replace(scope=nearest(found.name_node, (*self.scopes, "translation_unit")))

    def holder_type(self, holder: Node) -> Expression:
        """The fields of a nameless struct or union inside another are the outer one's."""
        field = above(holder)
        outer = nearest(holder, self.holders)
        if outer and field.type == "field_declaration" and not child(field, "declarator"):
            return self.holder_type(outer)
        return DefinedAt(holder)

    def defined_name(self, node: Node) -> Node | None:
        name = child(node, "declarator", "name")
        while name and not self.is_name(name):
            name = child(name, "declarator") or first_child(name)
        return name

    def module(self, project: ProjectFiles, importer: str, spelling: str) -> SourceModule | None:
        """An empty spelling is all that the file can link to."""
        if not spelling:
            return SourceModule(importer)
        header = c_included_file(project, importer, spelling)
        return SourceModule(header, (header,)) if header else None

    def wildcards(self, node: Node) -> Sequence[Expression]:
        return [] if node.parent else [ModuleAt("")]

    def exports(self, declaration: Declaration, path: str) -> bool:
        return declaration.kind != "prototype" and (
            not declaration.is_private or not path.endswith(".c")
        )

    def module_files(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> Iterator[Sequence[str]]:
        """The included headers come first, as the compiler has it. Then any file, as the linker."""
        regex = f"{C_DEFINING_LINE}|{C_CONSTANT_LINE}" if name.isupper() else C_DEFINING_LINE
        defining = re.compile(regex.replace("NAME", whole_word(name)))
        if not project.was_searched_for(name):
            for header in c_includes(project, module.location):
                if name in (text := project.text(header)):
                    lines = (line for line in text.split("\n") if name in line)
                    yield [header] if any_line_fits(lines, defining) else []
        if name not in project.definers:
            mentions = project.lines_with(name, everywhere=True).items()
            project.definers[name] = [
                path
                for path, lines in mentions
                if path.endswith((".c", ".h")) and any_line_fits(lines.values(), defining)
            ]
        paths = project.definers[name]
        if len(paths) > 1:
            included = set(c_includes(project, module.location))
            yield [path for path in paths if path in included]
            yield [path for path in paths if path.endswith(".c")][:MAX_LINKED_FILES]
        yield paths[:MAX_LINKED_FILES]

    def module_word(self, path: str) -> str:
        return escape_regex(posixpath.basename(path))

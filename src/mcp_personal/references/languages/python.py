"""Python's rules."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    KEY_TYPE,
    NULL_VALUE,
    SELF_TYPE,
    BuiltIn,
    Declaration,
    DeclarationKind,
    DefinedAt,
    ElementOf,
    Expression,
    FunctionType,
    MemberOf,
    ModuleAt,
    OneOf,
    ResultOf,
    self_of,
)
from mcp_personal.references.languages.containers import PYTHON_CONTAINER_METHODS
from mcp_personal.references.languages.language import (
    Language,
    LibraryValue,
    PatternSteps,
    Translations,
    kinds_by_role,
    word_set,
)
from mcp_personal.references.languages.python_forms import (
    PYTHON_BINDERS,
    PYTHON_FORMS,
    PYTHON_FUNCTIONS,
    PYTHON_IMPORTS,
    python_annotation,
    python_class_of,
    python_decorators,
    python_dotted,
    python_fixture,
    python_imported,
    python_keyword,
    python_part,
)
from mcp_personal.references.languages.python_modules import (
    python_module,
    python_submodule,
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
    last_child,
    lies_in,
    nearest,
    node_role,
    node_text,
    position_of,
)
from mcp_personal.references.project import ProjectFiles, SourceModule
from mcp_personal.search.programs.patterns import escape_regex

PYTHON_COMPREHENSIONS = word_set(
    "list_comprehension set_comprehension dictionary_comprehension generator_expression"
)
# What their members give is never an object of the project's.
PYTHON_PLAIN_OWNERS = word_set(
    "str bytes int base64 datetime hashlib math os pathlib re struct time urllib uuid zlib"
)


class PythonLanguage(Language):
    forms = PYTHON_FORMS
    references: ClassVar[Translations] = {
        "attribute.attribute": above,
        "dotted_name": python_imported,
        "keyword_argument.name": python_keyword,
    }
    definitions: ClassVar[dict[str, DeclarationKind]] = {
        "class_definition.name": "type",
        "function_definition.name": "function",
    }
    binders = PYTHON_BINDERS
    patterns: ClassVar[PatternSteps] = {
        **dict.fromkeys(("pattern_list", "tuple_pattern", "list_pattern", "tuple"), python_part),
        "list_splat_pattern": lambda whole, _: BuiltIn("list", [whole]),
        "dictionary_splat_pattern": lambda whole, _: BuiltIn("dict", [BuiltIn("str"), whole]),
    }
    scopes = PYTHON_FUNCTIONS | PYTHON_COMPREHENSIONS
    holders = word_set("class_definition")
    functions = PYTHON_FUNCTIONS
    imports = PYTHON_IMPORTS
    name_wrappers = word_set("attribute.attribute subscript.value pattern_list tuple_pattern")
    use_kinds: ClassVar[dict[str, str]] = kinds_by_role(
        call="call.function decorator",
        write="assignment.left augmented_assignment.left delete_statement keyword_argument.name",
    )
    declaring_line = r"(?:def|class) +NAME|^\s*(?:\w+\.|[\w, ]+, *)?NAME *(?::|=[^=]|,.* = )"

    binds_in_order = False
    constructor_name = "__init__"
    call_method = "__call__"
    global_names = (
        r"str|bytes|bytearray|int|float|bool|list|dict|set|frozenset|tuple|type|open|range"
        r"|memoryview|\w*(?:Error|Exception|Warning)"
    )
    neighbours = r"pyx|pxd|pxi|jinja2?|j2|mako"
    any_types = word_set("Any object Self")
    transparent_types = word_set("Optional Type type ClassVar Final Annotated Awaitable Required")
    map_types = word_set("dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict")
    container_types = map_types | word_set(
        "list List set Set frozenset tuple Tuple Sequence Iterable Iterator deque Deque Generic"
    )
    map_item = KEY_TYPE
    container_methods = PYTHON_CONTAINER_METHODS

    def is_name(self, node: Node) -> bool:
        if node.type != "string_content":
            return node.type == "identifier"
        annotation = nearest(node, ("type",))
        return annotation is not None and not re.search("Literal|Annotated", node_text(annotation))

    def declaration(self, node: Node, name: str) -> Declaration | None:
        if node.type != "identifier":
            return None
        role = node_role(node)
        if role in ("dotted_name", "aliased_import.alias"):
            return self.import_declaration(node, name)
        if role == "attribute.attribute":
            return self.attribute_declaration(node, name)
        found = super().declaration(node, name)
        if found and found.kind == "function":
            decorators = python_decorators(above(node))
            if re.search(r"\.(?:setter|deleter)\b", decorators):
                return found._replace(value=NULL_VALUE)
            if re.search(r"property\b|@(?:\w+\.)?(?:reify|lazy)", decorators):
                return found._replace(value=ResultOf(found.value))
        elif found and "parameter" in role:
            fixture = python_fixture(node, found.scope or node)
            return found._replace(also_uses=fixture)
        elif found and re.match(r"(?:\w+\.)?TypeVar\(", node_text(child(node.parent, "right"))):
            return found._replace(kind="type parameter")
        elif found and found.is_local and self.is_declared_global(found):
            return None
        return found

    def is_declared_global(self, variable: Declaration) -> bool:
        statements = children(
            child(variable.scope, "body"), "global_statement", "nonlocal_statement"
        )
        return any(variable.name in map(node_text, children(each)) for each in statements)

    def import_declaration(self, node: Node, name: str) -> Declaration | None:
        role = node_role(above(node))
        if above(node).type == "aliased_import":
            imported = last_child(child(node.parent, "name"))
            value = imported and python_imported(imported)
        elif role in ("import_statement.name", "import_from_statement.name"):
            if position_of(node) > 0:
                return None
            value = python_imported(node)
        else:
            return None
        return self.placed(Declaration(name, "import", node, value), node)

    def attribute_declaration(self, node: Node, name: str) -> Declaration | None:
        """`self.name = ...` declares a member of the method's class."""
        attribute = above(node)
        if node_text(child(attribute, "object")) not in ("self", "cls"):
            return None
        found = self.variable(attribute, name)
        holder = nearest(node, self.holders)
        if not found or not holder:
            return None
        return found._replace(name_node=node, scope=None, owner=DefinedAt(holder))

    def bases(self, node: Node) -> Sequence[Expression]:
        listed = children(child(node, "superclasses"))
        return [
            python_annotation(each)
            for each in listed
            if each.type != "keyword_argument" and node_text(each) != "object"
        ]

    def type_parameters(self, node: Node) -> list[str]:
        listed = node_text(child(node, "type_parameters") or child(node, "superclasses"))
        generic = re.search(r"(?:^|Generic|Protocol)\[([^]]*)", listed)
        return re.findall(r"(?:^|,)\s*(\w+)", generic[1]) if generic else []

    def function_types(self, node: Node) -> Sequence[FunctionType]:
        if node.type == "lambda":
            return [FunctionType(child(node, "body"))]
        return [FunctionType(self.result(node))] if node.type == "function_definition" else []

    def result(self, function: Node) -> Expression:
        is_fixture = "fixture" in python_decorators(function)
        if annotation := child(function, "return_type"):
            text = node_text(annotation).strip("\"'")
            own_type = node_text(child(first_child(child(function, "parameters")), "type"))
            holder = python_class_of(function)
            if holder and (text.endswith(".Self") or text in ("Self", own_type.strip("\"'"))):
                return self_of(DefinedAt(holder))
            if is_fixture and re.search("Iterator|Generator", text):
                return ElementOf(python_annotation(annotation))
            return python_annotation(annotation)
        exits = [*descendants(function, ("return_statement", "yield"), self.scopes | self.holders)]
        yielded = [first_child(each) for each in exits if each.type == "yield"]
        if yielded:
            return OneOf(yielded) if is_fixture else BuiltIn("Iterator", [OneOf(yielded)])
        return OneOf([first_child(each) or NULL_VALUE for each in exits] or [None])

    def element_type(self, node: Node, in_loop: bool) -> Expression:
        name = "__iter__" if in_loop else "__getitem__"
        if f"def {name}(" not in node_text(node):
            return None
        result = ResultOf(MemberOf(SELF_TYPE, name))
        return ElementOf(result) if in_loop else result

    def required_members(self, node: Node) -> list[str]:
        if "Protocol" not in node_text(child(node, "superclasses")):
            return []
        methods = descendants(node, PYTHON_FUNCTIONS, self.holders)
        return [node_text(child(method, "name")) for method in methods]

    def implicit_owners(self, node: Node) -> Iterable[Expression]:
        """A class's names are visible in its own statements, but not in its methods' bodies."""
        for outer in ancestors(node):
            if outer.type in (*self.functions, *self.holders) and lies_in(
                node, child(outer, "body")
            ):
                # `save = save` in a class takes the outer one.
                statement = nearest(node, ("assignment",))
                is_own_value = node_text(child(statement, "left")) == node_text(node)
                return [DefinedAt(outer)] if outer.type in self.holders and not is_own_value else []
        return []

    def narrowed_types(self, node: Node) -> list[Expression]:
        function = nearest(node, self.functions)
        if not function or node.type not in ("identifier", "attribute"):
            return []
        before = (function.text or b"")[: node.start_byte - function.start_byte]
        test = rb"isinstance\(\s*%b,\s*\(?([\w., |]+)" % re.escape(node.text or b"")
        tests = re.findall(test, before) if b"isinstance" in before else []
        names = re.findall(r"[\w.]+", tests[-1].decode()) if tests else []
        return [python_dotted(name, node) for name in names]

    def use_kind(self, node: Node) -> str:
        whole = node
        while node_role(whole) in self.name_wrappers:
            whole = above(whole)
        if node_role(above(whole)) == "class_definition.superclasses":
            return "subclass"
        return super().use_kind(node)

    def library_result(self, function: LibraryValue) -> LibraryValue | None:
        if function.name.partition(".")[0] in PYTHON_PLAIN_OWNERS:
            return LibraryValue("str")
        is_mock = "Mock" in function.name  # It stands in for anything.
        return None if is_mock else super().library_result(function)

    def module(
        self, project: ProjectFiles, importer: str, spelling: str
    ) -> SourceModule | LibraryValue | None:
        return python_module(project, importer, spelling)

    def submodule(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> SourceModule | None:
        return python_submodule(project, module, name)

    def wildcards(self, node: Node) -> Sequence[Expression]:
        if node.parent or b"import *" not in (node.text or b""):
            return []
        statements = descendants(node, ("import_from_statement",), self.functions | self.holders)
        starred = (each for each in statements if has_child(each, "wildcard_import"))
        return [ModuleAt(node_text(child(each, "module_name"))) for each in starred]

    def imported_modules(self, statement: Node) -> Iterable[Expression]:
        if statement.type not in self.imports:
            return []
        paths = descendants(statement, ("dotted_name",), ())
        names = [python_imported(name) for path in paths for name in children(path)[-1:]]
        source = child(statement, "module_name")
        return [*names, ModuleAt(node_text(source))] if source else names

    def module_word(self, path: str) -> str:
        name = posixpath.basename(posixpath.splitext(path)[0].removesuffix("/__init__"))
        return escape_regex(name) + (r"|from \.+ import" if "__init__" in path else "")

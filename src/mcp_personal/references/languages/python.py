"""Python's rules."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    ELEMENT_TYPE,
    KEY_TYPE,
    NULL_VALUE,
    SELF_TYPE,
    Applied,
    BasesOf,
    BuiltIn,
    Declaration,
    DeclarationKind,
    DefinedAt,
    ElementOf,
    Expression,
    FunctionType,
    MemberOf,
    ModuleAt,
    Named,
    OneOf,
    PartOf,
    ResultOf,
    TypeVariable,
    methods_like,
    name_at,
    self_of,
)
from mcp_personal.references.languages.language import (
    Language,
    LibraryValue,
    PatternSteps,
    Translations,
    kinds_by_role,
    unknown_value,
    word_set,
)
from mcp_personal.references.languages.python_modules import (
    FIXTURE_MODULE,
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
    node_type,
    position_of,
)
from mcp_personal.references.project import ProjectFiles, SourceModule

PYTHON_FUNCTIONS = word_set("function_definition lambda")
PYTHON_IMPORTS = word_set("import_statement import_from_statement")
PYTHON_COMPREHENSIONS = word_set(
    "list_comprehension set_comprehension dictionary_comprehension generator_expression"
)
# What their members give is never an object of the project's.
PYTHON_PLAIN_OWNERS = word_set(
    "str bytes int base64 datetime hashlib math os pathlib re struct time urllib uuid zlib"
)
# Built-in functions that give the elements of their first argument again.
PYTHON_COLLECTORS = word_set("list set frozenset sorted reversed iter")


def python_decorators(function: Node) -> str:
    return " ".join(map(node_text, children(function.parent, "decorator")))


def python_class_of(function: Node | None) -> Node | None:
    outer = function and nearest(function, ("class_definition", *PYTHON_FUNCTIONS))
    return outer if node_type(outer) == "class_definition" else None


def python_annotation(node: Node | None) -> Expression:
    """A type. Unlike a value, it may be quoted, and `a[b]` and `a | b` build types."""
    if node is None:
        return None
    if node.type == "type":
        return python_annotation(first_child(node))
    if node.type == "string":
        return python_quoted_type(node_text(first_child(node, "string_content")), node)
    if node.type in ("binary_operator", "union_type"):
        return OneOf([python_annotation(each) for each in children(node)])
    if node.type not in ("subscript", "generic_type") or not children(node):
        return node
    generic, *arguments = children(node)
    if node.type == "generic_type":
        arguments = children(last_child(node))
    types = [python_annotation(each) for each in arguments if node_text(each) != "..."]
    if node_text(generic).endswith("Callable"):
        return FunctionType(types[-1] if types else None)
    is_open_tuple = len(types) < len(arguments)
    return BuiltIn("list", types) if is_open_tuple else Applied(generic, types)


def python_quoted_type(text: str, at: Node) -> Expression:
    text = text.strip()
    if generic := re.fullmatch(r"([\w.]+)\[([^][]*|[\w.]+\[[^][]*\])\]", text):
        arguments = [python_quoted_type(each, at) for each in generic[2].split(",")]
        return Applied(python_quoted_type(generic[1], at), arguments)
    if "|" in text and "[" not in text:
        return OneOf([python_quoted_type(each, at) for each in text.split("|")])
    if not re.fullmatch(r"[\w.]+", text):
        return None
    return NULL_VALUE if text == "None" else python_dotted(text, at)


def python_dotted(text: str, at: Node) -> Expression:
    first, *rest = text.split(".")
    found: Expression = Named(first, at)
    for name in rest:
        found = MemberOf(found, name)
    return found


def python_call(node: Node) -> Expression:
    function, arguments = child(node, "function"), children(child(node, "arguments"))
    name = node_text(function).removeprefix("typing.").removeprefix("t.")
    first = arguments[0] if arguments else None
    if name == "super":
        holder = nearest(node, ("class_definition",))
        return holder and BasesOf(DefinedAt(holder))
    if name == "TypeVar":
        bounds = [child(each, "value") for each in arguments if node_text(each).startswith("bound")]
        bound = python_annotation(bounds[0]) if bounds else None
        return TypeVariable(node_text(first).strip("\"'"), bound)
    item = ElementOf(first, in_loop=True)
    special: dict[str, Expression] = {
        **dict.fromkeys(PYTHON_COLLECTORS, BuiltIn("list", [item])),
        **dict.fromkeys(("type", "copy", "copy.copy", "deepcopy", "copy.deepcopy"), first),
        "cast": python_annotation(first) if name == "cast" else None,
        "next": item,
        "enumerate": BuiltIn("list", [BuiltIn("tuple", [BuiltIn("int"), item])]),
        "zip": BuiltIn("list", [BuiltIn("tuple", [ElementOf(each, True) for each in arguments])]),
        "getattr": None,
    }
    return special.get(name, ResultOf(function, arguments))


def python_attribute(node: Node) -> Expression:
    name = node_text(child(node, "attribute"))
    return child(node, "object") if name == "__class__" else MemberOf(child(node, "object"), name)


def python_subscript(node: Node) -> Expression:
    container = child(node, "value")
    if re.search(r"(?:^|\.)[A-Z][a-z]\w*$", node_text(container)):  # As in `Alias = Optional[A]`.
        return python_annotation(node)
    return container if has_child(node, "slice") else ElementOf(container)


def python_parameter(node: Node) -> Expression:
    parameter = node if node_role(node) == "parameters" else above(node)
    function = above(parameter, 2)
    holder = python_class_of(function)
    if holder and position_of(parameter) == 0 and "staticmethod" not in python_decorators(function):
        return self_of(DefinedAt(holder))
    if annotation := child(parameter, "type"):
        return python_annotation(annotation)
    fixture = python_fixture(node, function)
    return fixture and ResultOf(fixture)


def python_fixture(parameter: Node, function: Node) -> Expression:
    """pytest passes a test the fixture that has its parameter's name."""
    name, decorators = node_text(parameter), python_decorators(function)
    is_test = node_text(child(function, "name")).startswith("test")
    if (is_test or "fixture" in decorators) and name not in decorators and name != "self":
        return MemberOf(ModuleAt(FIXTURE_MODULE), name, ("function",))
    return None


def python_assigned(target: Node) -> Expression:
    annotation, value = child(target.parent, "type"), child(target.parent, "right")
    if annotation and not node_text(annotation).endswith(("TypeAlias", "Final")):
        return python_annotation(annotation)
    return python_annotation(value) if node_text(annotation).endswith("TypeAlias") else value


def python_aliased(target: Node) -> Expression:
    """What `with a as b` and `except A as b` give to `b`."""
    source = first_child(above(target, 2))
    if above(target, 3).type != "with_item":
        return OneOf(children(source)) if node_type(source) == "tuple" else source
    is_async = has_child(nearest(target, ("with_statement",)), "async")
    return ResultOf(MemberOf(source, "__aenter__" if is_async else "__enter__"))


def python_imported(node: Node) -> Expression:
    """What a name in a dotted name refers to. Outside imports, that is in a `case` pattern."""
    path = above(node)
    dotted = ".".join(node_text(each) for each in children(path)[: position_of(node) + 1])
    statement = nearest(node, PYTHON_IMPORTS)
    source = child(statement, "module_name")
    if statement is None:
        return python_dotted(dotted, node)
    if source and not lies_in(node, source):
        return MemberOf(ModuleAt(node_text(source)), dotted)
    return ModuleAt(node_text(first_child(source, "import_prefix")) + dotted)


def python_keyword(node: Node) -> Expression:
    """`User(name=...)` sets a field if `User` is a dataclass. Other keywords use nothing."""
    function = child(above(node, 3), "function")
    if not re.search(r"(?:^|\.)_?[A-Z]\w*$|^cls$", node_text(function)):
        return BuiltIn("keyword")
    return MemberOf(function, node_text(node), ("variable",))


def python_part(whole: Expression, part: Node) -> Expression:
    return (
        None if has_child(part.parent, "list_splat_pattern") else PartOf(whole, position_of(part))
    )


def python_list(node: Node) -> Expression:
    return BuiltIn("list", [OneOf(children(node)[:8] or [None])])


class PythonLanguage(Language):
    forms: ClassVar[Translations] = {
        "identifier": name_at,
        "attribute": python_attribute,
        "call": python_call,
        "subscript": python_subscript,
        "none": lambda _: NULL_VALUE,
        "lambda": DefinedAt,
        "assignment": lambda node: child(node, "right"),
        "named_expression": lambda node: child(node, "value"),
        "boolean_operator": lambda node: OneOf(children(node)),
        "conditional_expression": lambda node: OneOf(children(node)[::2]),
        "list": python_list,
        "set": python_list,
        "list_comprehension": lambda node: BuiltIn("list", [child(node, "body")]),
        **dict.fromkeys(("parenthesized_expression", "await"), first_child),
        **dict.fromkeys(("tuple", "expression_list"), lambda n: BuiltIn("tuple", children(n))),
        **dict.fromkeys(("dictionary", "dictionary_comprehension"), lambda _: BuiltIn("dict")),
        **dict.fromkeys(("string", "concatenated_string"), lambda _: BuiltIn("str")),
        **dict.fromkeys(("integer", "float", "true", "false"), lambda _: BuiltIn("int")),
    }
    references: ClassVar[Translations] = {
        "attribute.attribute": above,
        "dotted_name": python_imported,
        "keyword_argument.name": python_keyword,
    }
    definitions: ClassVar[dict[str, DeclarationKind]] = {
        "class_definition.name": "type",
        "function_definition.name": "function",
    }
    binders: ClassVar[Translations] = {
        "assignment.left": python_assigned,
        "as_pattern_target": python_aliased,
        "named_expression.name": above,
        "lambda_parameters": unknown_value,
        **dict.fromkeys(
            ("for_statement.left", "for_in_clause.left"),
            lambda node: ElementOf(child(node.parent, "right"), in_loop=True),
        ),
        **dict.fromkeys(
            word_set(
                "parameters typed_parameter default_parameter.name typed_default_parameter.name"
            ),
            python_parameter,
        ),
    }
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
    container_methods: ClassVar[dict[str, FunctionType]] = {
        **methods_like(
            "get pop popleft setdefault __enter__ __aenter__", FunctionType(ELEMENT_TYPE)
        ),
        "copy": FunctionType(SELF_TYPE),
        "keys": FunctionType(BuiltIn("list", [KEY_TYPE])),
        "values": FunctionType(BuiltIn("list", [ELEMENT_TYPE])),
        "items": FunctionType(BuiltIn("list", [BuiltIn("tuple", [KEY_TYPE, ELEMENT_TYPE])])),
    }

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
        paths = descendants(statement, ("dotted_name",), ())
        names = [python_imported(name) for path in paths for name in children(path)[-1:]]
        return [*names, ModuleAt(node_text(child(statement, "module_name")))]

    def module_word(self, path: str) -> str:
        name = posixpath.basename(posixpath.splitext(path)[0].removesuffix("/__init__"))
        return re.escape(name) + (r"|from \.+ import" if "__init__" in path else "")

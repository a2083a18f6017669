"""What the methods of each standard library's containers return, and pass to their callbacks."""

from mcp_personal.references.expressions import (
    ELEMENT_CALLBACK,
    ELEMENT_TYPE,
    KEY_TYPE,
    SELF_TYPE,
    BuiltIn,
    FunctionType,
    methods_like,
)

SCRIPT_CONTAINER_METHODS: dict[str, FunctionType] = {
    **methods_like(
        "get at pop shift find findLast", FunctionType(ELEMENT_TYPE, [ELEMENT_CALLBACK])
    ),
    **methods_like(
        "filter slice concat reverse splice", FunctionType(SELF_TYPE, [ELEMENT_CALLBACK])
    ),
    **methods_like("forEach some every findIndex", FunctionType(None, [ELEMENT_CALLBACK])),
    **methods_like("map flatMap", FunctionType(BuiltIn("Array", [None]), [ELEMENT_CALLBACK])),
    **methods_like(
        "sort toSorted", FunctionType(SELF_TYPE, [FunctionType(None, [ELEMENT_TYPE] * 2)])
    ),
    **methods_like("push add unshift", FunctionType(None, [ELEMENT_TYPE])),
    "reduce": FunctionType(None, [FunctionType(None, [None, ELEMENT_TYPE])]),
    "values": FunctionType(BuiltIn("Array", [ELEMENT_TYPE])),
    "keys": FunctionType(BuiltIn("Array", [KEY_TYPE])),
}


RUST_OPTION = BuiltIn("Option", [ELEMENT_TYPE])
RUST_CONTAINER_METHODS: dict[str, FunctionType] = {
    **methods_like(
        "unwrap expect unwrap_or unwrap_or_else unwrap_or_default borrow borrow_mut into_inner",
        FunctionType(ELEMENT_TYPE),
    ),
    **methods_like(
        "get get_mut first last last_mut next peek pop find lock read write ok ok_or "
        "ok_or_else map_err context with_context",
        FunctionType(RUST_OPTION, [ELEMENT_CALLBACK]),
    ),
    **methods_like(
        "iter iter_mut into_iter drain as_ref as_mut as_deref as_slice clone cloned copied "
        "take skip rev peekable filter chain to_vec or or_else",
        FunctionType(SELF_TYPE, [ELEMENT_CALLBACK]),
    ),
    **methods_like(
        "map and_then filter_map flat_map for_each any all position retain sort_by_key is_some_and",
        FunctionType(None, [ELEMENT_CALLBACK]),
    ),
    **methods_like("map_or map_or_else", FunctionType(None, [None, ELEMENT_CALLBACK])),
    **methods_like("values values_mut", FunctionType(BuiltIn("Iterator", [ELEMENT_TYPE]))),
    "keys": FunctionType(BuiltIn("Iterator", [KEY_TYPE])),
    "enumerate": FunctionType(
        BuiltIn("Iterator", [BuiltIn("tuple", [BuiltIn("usize"), ELEMENT_TYPE])])
    ),
}


JAVA_CONTAINER_METHODS: dict[str, FunctionType] = {
    **methods_like(
        "get getValue getOrDefault getFirst getLast next peek poll pop remove orElse "
        "orElseThrow computeIfAbsent",
        FunctionType(ELEMENT_TYPE),
    ),
    **methods_like(
        "iterator stream subList filter findFirst findAny sorted toList",
        FunctionType(SELF_TYPE, [ELEMENT_CALLBACK]),
    ),
    **methods_like(
        "forEach map flatMap anyMatch allMatch ifPresent removeIf",
        FunctionType(None, [ELEMENT_CALLBACK]),
    ),
    "getKey": FunctionType(KEY_TYPE),
    "keySet": FunctionType(BuiltIn("Set", [KEY_TYPE])),
    "values": FunctionType(BuiltIn("List", [ELEMENT_TYPE])),
    "entrySet": FunctionType(BuiltIn("Set", [BuiltIn("Entry", [KEY_TYPE, ELEMENT_TYPE])])),
}


PYTHON_CONTAINER_METHODS: dict[str, FunctionType] = {
    **methods_like("get pop popleft setdefault __enter__ __aenter__", FunctionType(ELEMENT_TYPE)),
    "copy": FunctionType(SELF_TYPE),
    "keys": FunctionType(BuiltIn("list", [KEY_TYPE])),
    "values": FunctionType(BuiltIn("list", [ELEMENT_TYPE])),
    "items": FunctionType(BuiltIn("list", [BuiltIn("tuple", [KEY_TYPE, ELEMENT_TYPE])])),
}

"""JSON schemas from type hints. The SDK could build them, but would slow every command's start."""

import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, is_typeddict

Schema = dict[str, Any]
JSON_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
# Left to the tool to check. Some clients reject the shorter way to say so, an empty schema.
ANY_VALUE = {"anyOf": [{"type": t} for t in ("string", "number", "boolean", "object", "null")]}


def schema_of(hint: Any) -> Schema:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return schema_of(args[0]) | {"description": args[1]}
    if origin is NotRequired:
        return schema_of(args[0])
    if origin is Literal:
        return {"type": "string", "enum": list(args)}
    if origin in (Union, UnionType):
        choices = [schema_of(arg) for arg in args if arg is not NoneType]
        return {"anyOf": choices} if len(choices) > 1 else choices[0]
    if is_typeddict(hint):
        fields = {name: schema_of(item) for name, item in hint.__annotations__.items()}
        return object_schema(fields, [name for name in fields if name in hint.__required_keys__])
    if origin is list:
        return {"type": "array", "items": ANY_VALUE if args[0] is Any else schema_of(args[0])}
    if origin is dict and args[1] is not Any:
        return {"type": "object", "additionalProperties": schema_of(args[1])}
    return {"type": JSON_TYPES[origin or hint]}


def object_schema(fields: dict[str, Schema], required: list[str]) -> Schema:
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    return schema | {"required": required} if required else schema


def signature_schema(function: Callable[..., object]) -> Schema:
    fields, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        fields[name] = schema_of(parameter.annotation)
        if parameter.default is parameter.empty:
            required.append(name)
        elif parameter.default is not None:
            fields[name]["default"] = parameter.default
    return object_schema(fields, required)


def is_string_list(schema: Schema) -> bool:
    return schema.get("items") == {"type": "string"}

"""What was released keeps working. Additions pass; a removal or a changed default fails.

`released_interface.json` holds what each script offered at its last release. It only ever grows.
"""

import inspect
import json
import re
from pathlib import Path

import pytest

from common.workspace import each_server

RELEASED = json.loads(Path(__file__).with_name("released_interface.json").read_text())


def assert_accepts_as_much(now, then, place):
    """A schema takes every value that it took, and has the same defaults."""
    choices = {choice["type"]: choice for choice in now.get("anyOf", [now])}
    assert now.get("default") == then.get("default"), place
    for old in then.get("anyOf", [then]):
        new = choices[old["type"]]
        assert "enum" not in new or set(old["enum"]) <= set(new["enum"]), place
        assert set(new.get("required", [])) <= set(old.get("required", [])), place
        if "items" in old:
            assert_accepts_as_much(new["items"], old["items"], place)
        for name, field in old.get("properties", {}).items():
            present = new["properties"][name]
            if name in old.get("required", []):  # It may have become optional.
                present = {key: value for key, value in present.items() if key != "default"}
            assert_accepts_as_much(present, field, f"{place}.{name}")


def flags_in(help_text):
    return sorted(set(re.findall(r"(?m)(?:^  |, )(--[a-z-]+)", help_text)))


def positionals_in(help_text):
    return re.findall(r"(?m)^  ([A-Z_]+)\b", help_text)


def parameters_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters]


@pytest.mark.mcp
@each_server
def test_tools_and_parameters(module, shared_server):
    schemas = {tool.name: tool.input_schema for tool in shared_server(module).tools()}
    for name, schema in RELEASED[module.__name__]["tools"].items():
        assert_accepts_as_much(schemas[name], schema, name)


@pytest.mark.cli
@each_server
def test_subcommands_and_flags(module, capsys):
    for command, then in RELEASED[module.__name__]["commands"].items():
        with pytest.raises(SystemExit, match="0"):
            module.main([*command.split(), "--help"])
        text = capsys.readouterr().out
        assert set(then["flags"]) <= set(flags_in(text)), command
        assert positionals_in(text)[: len(then["positional"])] == then["positional"], command


@pytest.mark.simple
@each_server
def test_importable_functions(module):
    for name, then in RELEASED[module.__name__]["functions"].items():
        now = parameters_of(getattr(module, name))
        for old, new in zip(then, now[: len(then)], strict=True):
            assert old in (new, new.partition("=")[0]), name  # It may have become optional.
        assert all("=" in added for added in now[len(then) :]), name


@pytest.mark.simple
@each_server
def test_environment_variables(module):
    source = Path(module.__file__).read_text("utf-8")
    assert [name for name in RELEASED[module.__name__]["variables"] if name not in source] == []

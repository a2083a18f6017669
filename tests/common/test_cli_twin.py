"""A command is its tool: each parameter arrives as given, and the result is the same."""

import pytest

from common.workspace import RUN_ONLY_ONCE, TOOLS, each_server
from helpers import call_cli, cli_words, module_of

pytestmark = pytest.mark.cli
AWKWARD_TEXT = "-x 'é' \"$HOME\" --y=1"
SAMPLES = {"string": AWKWARD_TEXT, "integer": 7, "number": 0.5}


def sample_value(schema):
    """A value of a parameter's kind that is not its default."""
    choices = schema.get("anyOf", [schema])
    schema = next((choice for choice in choices if choice["type"] == "string"), choices[0])
    if schema["type"] == "boolean":
        return not schema.get("default")
    if schema["type"] == "array":
        return [sample_value(schema["items"])] * 2
    if schema["type"] == "object":
        fields = schema.get("properties", {"key": {"type": "string"}})
        return {name: sample_value(field) for name, field in fields.items()}
    return schema["enum"][-1] if "enum" in schema else SAMPLES[schema["type"]]


@pytest.mark.parametrize("name", TOOLS)
def test_every_parameter_arrives_as_it_was_given(name):
    module, tool = module_of(name), TOOLS[name]
    given = {key: sample_value(schema) for key, schema in tool.schema["properties"].items()}
    found, values = module.parse_argv(module.server, cli_words(tool, given))
    assert found is tool and values.pop("json") is False
    if tool.stdin:
        values[tool.stdin] = given[tool.stdin]
    assert module.check_arguments(name, values, tool.schema) == given


@each_server
def test_each_command_gives_what_its_tool_gives(module, workspace):
    with workspace.serve(module) as call:
        for tool, arguments, expected in workspace.calls(module):
            arguments |= workspace.local_arguments(tool)
            result = call_cli(tool, workspace.flags(module), **arguments)
            assert "error" not in result and expected in str(result), tool
            if tool not in (*RUN_ONLY_ONCE, "render_page"):
                assert result == call(tool, **arguments), tool

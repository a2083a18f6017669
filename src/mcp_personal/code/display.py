"""Symbols and definitions, drawn for a terminal."""

from mcp_personal.core.text import Result


def show_content(result: Result) -> str:
    more = [f"There is more: lines {result['next_lines']}"] if "next_lines" in result else []
    return "\n".join([result["content"], *more])


def show_symbols(result: Result) -> str:
    lines = []
    for symbol in result["symbols"]:
        place = f"{symbol['line']}-{symbol['end_line']}"
        indent = "  " if symbol["parent"] else ""
        lines.append(f"{place:<12}{symbol['kind']:<12}{indent}{symbol['signature']}")
    return "\n".join(lines) or "No symbols."


def show_definitions(result: Result) -> str:
    lines = []
    for match in result["matches"]:
        separator = "\n" if "\n" in match["content"] else " "
        lines.append(f"{match['file']}:{match['line']}:{separator}{match['content']}")
    hints = [f"Did you mean {name}?" for name in result.get("suggestions", [])]
    return "\n".join([*(lines or ["No definition."]), *hints])

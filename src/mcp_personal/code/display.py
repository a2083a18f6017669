"""Lines, symbols and definitions, drawn for a terminal."""

from mcp_personal.core.text import Result


def show_content(result: Result) -> str:
    lines = [f"In {result['enclosing']}:"] if "enclosing" in result else []
    lines.append(result["content"])
    if "next_lines" in result:
        lines.append(f"There is more: lines {result['next_lines']}")
    return "\n".join(lines)


def show_symbols(result: Result) -> str:
    lines = [
        f"{file['used_by']:>4}  {file['file']}: {', '.join(file['names'])}"
        for file in result.get("files", [])
    ]
    for symbol in result.get("symbols", []):
        place = f"{symbol['line']}-{symbol['end_line']}"
        indent = "  " if symbol["parent"] else ""
        text = symbol.get("signature", symbol["name"])
        lines.append(f"{place:<12}{symbol['kind']:<12}{indent}{text}")
    return "\n".join(lines) or "No symbols."


def show_definition(match: Result) -> str:
    separator = "\n" if "\n" in match["content"] else " "
    return f"{match['file']}:{match['line']}:{separator}{match['content']}"


def show_definitions(result: Result) -> str:
    lines = [show_definition(match) for match in result["matches"]] or ["No definition."]
    lines += [f"Did you mean {name}?" for name in result.get("suggestions", [])]
    if "did_you_mean" in result:
        lines.append(show_definition(result["did_you_mean"]))
    return "\n".join(lines)

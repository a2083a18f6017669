"""Matches and trees, drawn for a terminal."""

from collections.abc import Iterator

from mcp_personal.core.text import Result


def terminal_lines(match: str | Result) -> Iterator[str]:
    if isinstance(match, str):
        yield match
        return
    place = [str(match[key]) for key in ("file", "member", "line") if key in match]
    if "page_label" in match:
        place[-1] = f"page {match['page_label']}"
    parts = [str(match[key]) for key in ("count", "size", "modified") if key in match]
    parts += [f"[{label}]" for label in ("definition", "fuzzy") if match.get(label)]
    if match.get("enclosing"):
        parts.append(f"[in {match['enclosing']}]")
    if text := match.get("content") or match.get("match_text") or match.get("preview"):
        parts.append(text.rstrip())
    yield from (f"    {line}" for line in match.get("before", []))
    yield f"{':'.join(place)}: {'  '.join(parts)}" if parts else ":".join(place)
    yield from (f"    {line}" for line in match.get("after", []))


def show_matches(result: Result) -> str:
    shown = [line for match in result.get("matches", []) for line in terminal_lines(match)]
    shown += [f"{name}: {' '.join(globs)}" for name, globs in result.get("types", {}).items()]
    nothing = f"No matches in {result['searched']}." if "searched" in result else "No matches."
    hints = [f"Did you mean {path}?" for path in result.get("suggestions", [])]
    return "\n".join([*(shown or [nothing]), *hints])


def show_tree(result: Result) -> str:
    return "{tree}\n\nfolders: {directories}, files: {files}".format_map(result)

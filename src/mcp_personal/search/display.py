"""Matches and trees, drawn for a terminal."""

from collections.abc import Iterator

from mcp_personal.core.text import Result


def show_matches(result: Result) -> str:
    def lines(match: str | Result) -> Iterator[str]:
        if isinstance(match, str):
            yield match
            return
        place = [str(match[key]) for key in ("file", "member", "line") if key in match]
        if "page_label" in match:
            place[-1] = f"page {match['page_label']}"
        facts = [str(match[key]) for key in ("count", "size", "modified") if key in match]
        text = match.get("content") or match.get("match_text") or match.get("preview") or ""
        yield from (f"    {line}" for line in match.get("before", []))
        yield f"{':'.join(place)}: {'  '.join([*facts, text])}".rstrip().removesuffix(
            ":" * (not text)
        )
        yield from (f"    {line}" for line in match.get("after", []))

    shown = [line for match in result.get("matches", []) for line in lines(match)]
    shown += [f"{name}: {' '.join(globs)}" for name, globs in result.get("types", {}).items()]
    hints = [f"Did you mean {path}?" for path in result.get("suggestions", [])]
    return "\n".join(shown or ["No matches.", *hints])


def show_tree(result: Result) -> str:
    return "{tree}\n\nfolders: {directories}, files: {files}".format_map(result)

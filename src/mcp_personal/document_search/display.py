"""Matches in documents, and a document's text, drawn for a terminal."""

from mcp_personal.core.text import Result


def show_document_matches(result: Result) -> str:
    lines = list(map(match_line, result["matches"])) or ["No matches."]
    if "nearby" in result:
        lines += ["", "With the terms on different lines:", *map(match_line, result["nearby"])]
    return "\n".join(lines)


def match_line(match: Result) -> str:
    where = [match["file"], *filter(None, [match.get("member")]), place_words(match)]
    kind = f"[{match['kind']}] " if "kind" in match else ""
    text = (match.get("content") or match["match_text"]).replace("\n", " ")
    return f"{':'.join(where)}: {kind}{text}"


def place_words(match: Result) -> str:
    if "page_label" in match:
        return f"page {match['page_label']}"
    if "slide" in match:
        return f"slide {match['slide']}"
    if "sheet" in match:
        return "!".join(str(match[key]) for key in ("sheet", "row") if key in match)
    if "row" in match:
        return f"row {match['row']}"
    return ":".join(str(match[key]) for key in ("line", "heading") if key in match)


def show_document(result: Result) -> str:
    more = f"\n\nThere is more: --offset {result['next_offset']}" if "truncated" in result else ""
    return f"{result['content']}{more}"

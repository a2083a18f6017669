"""Matches in documents, and a document's text, drawn for a terminal."""

from pathlib import Path

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.text import Result


def show_document_matches(result: Result) -> str:
    lines = list(map(match_line, result["matches"])) or ["No matches."]
    if "nearby" in result:
        lines += ["", "With the terms on different lines:", *map(match_line, result["nearby"])]
    return "\n".join(lines)


def match_line(match: Result) -> str:
    where = [match.get("path") or match["file"], place_words(match)]
    if "member" in match and "path" not in match:
        where.insert(1, match["member"])
    kind = f"[{match['kind']}] " if "kind" in match else ""
    text = (match.get("content") or match["match_text"]).replace("\n", " ")
    return f"{':'.join(where)}: {kind}{text}"


def place_words(match: Result) -> str:
    if "page_label" in match:
        return f"page {match['page_label']}"
    if "slide" in match:
        return f"slide {match['slide']}"
    if "cell" in match:
        return f"cell {match['cell']}"
    if "sheet" in match:
        return "!".join(str(match[key]) for key in ("sheet", "row") if key in match)
    if "row" in match:
        return f"row {match['row']}"
    return ":".join(str(match[key]) for key in ("line", "heading") if key in match)


def show_document(result: Result) -> str:
    more = f"\n\nThere is more: --offset {result['next_offset']}" if "truncated" in result else ""
    # Only the list of an archive or a mailbox has nothing but its parts to show.
    is_listing = InputFile(Path(result["file"])).is_listed
    listed = "".join(f"\n{part}" for part in result["parts"]) if is_listing else ""
    return f"{result['content']}{listed}{more}"

"""Pages, labels and outlines, drawn for a terminal."""

from mcp_personal.core.text import Result


def show_pages(result: Result) -> str:
    more = f"\n\nThere is more: pages {result.get('remaining_pages')}" * ("truncated" in result)
    return f"{result['content']}{more}" or "No page matches."


def show_labels(result: Result) -> str:
    return "\n".join(f"{index:>5}  {label}" for index, label in result["page_labels"].items())


def show_outline(result: Result) -> str:
    entries = result["outline"]
    return "\n".join(f"{'  ' * (e[0] - 1)}{e[1]}  {e[3] or ''}".rstrip() for e in entries)

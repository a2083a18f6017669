"""Pages, labels and outlines, drawn for a terminal."""

from mcp_personal.core.text import Result


def show_pages(result: Result) -> str:
    if "truncated" in result:
        return f"{result['content']}\n\nThere is more: --one-based {result['remaining_pages']}"
    return result["content"] or "No page matches."


def show_labels(result: Result) -> str:
    return "\n".join(f"{index:>5}  {label}" for index, label in result["page_labels"].items())


def show_outline(result: Result) -> str:
    return "\n".join(
        f"{'  ' * (level - 1)}{title}  {label or ''}".rstrip()
        for level, title, _, label, *_ in result["outline"]
    )


def show_image(result: Result) -> str:
    return "Page {page_label}: {width} x {height} pixels".format_map(result)

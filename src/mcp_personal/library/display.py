"""The library's results, drawn for a terminal."""

import textwrap

from mcp_personal.core.text import Result


def show_fields(result: Result) -> str:
    def shown(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} {item}" for key, item in value.items())
        return ", ".join(value) if isinstance(value, list) else str(value)

    return "\n".join(f"{key:16}{shown(value)}" for key, value in result.items())


def show_run(result: Result) -> str:
    lines = [
        f"{d['status']:13}" + (d.get("error") or f"{d['filename']} ({d['chunks']} pages)")
        for d in result.pop("details")
    ]
    return "\n".join([*lines, ", ".join(f"{count} {key}" for key, count in result.items())])


def show_place(page: Result) -> str:
    place = f"part {page['part']}" if "part" in page else f"page {page['page_label']}"
    if page.get("heading", page["page_label"]) != page["page_label"]:
        place += f", {page['heading']}"
    return f"{page['document_path']}, {place} ({page['chunk_id']})"


def show_hit(page: Result) -> str:
    lines = [wrapped for line in page["snippet"].split("\n") for wrapped in textwrap.wrap(line, 95)]
    return "\n     ".join([f"{page['score']:.2f} {show_place(page)}", *lines])


def show_hits(result: Result) -> str:
    entries = list(map(show_hit, result["results"]))
    return "\n\n".join([*entries, f"{len(entries)} of {result['total_results']} pages"])


def show_page(page: Result) -> str:
    return f"{show_place(page)}\n\n{page['text']}"


def show_documents(result: Result) -> str:
    lines = [
        f"{d['document_id']}  {d['status']:12} {d['pages']:5} pages  {d['path']}"
        for d in result["documents"]
    ]
    return "\n".join([*lines, f"{len(lines)} of {result['total']} documents"])

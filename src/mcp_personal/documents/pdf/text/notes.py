"""What a page holds beside its body: annotations, and the values in its form fields."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from mcp_personal.core.text_repair import one_line, repair_text


class PageNote(NamedTuple):
    kind: Literal["annotation", "form"]
    text: str  # One line.


def form_value(field: Any) -> str:
    """What was filled in or chosen. Empty for a field that was left alone."""
    value = field.field_value
    if field.field_type_string in ("CheckBox", "RadioButton") and value == "Off":
        return ""
    return ", ".join(value) if isinstance(value, list | tuple) else str(value or "")


def raw_notes(page: Any) -> Iterator[PageNote]:
    for annotation in page.annots() if page.first_annot else ():
        # A stamp has no comment, but draws its words.
        yield PageNote("annotation", annotation.info["content"] or annotation.get_text())
    for field in page.widgets() if page.first_widget else ():
        if value := form_value(field).strip():
            name = field.field_label or field.field_name
            yield PageNote("form", f"{name}: {value}" if name else value)


def page_notes(page: Any) -> tuple[PageNote, ...]:
    notes = (PageNote(kind, one_line(repair_text(text))) for kind, text in raw_notes(page))
    return tuple(dict.fromkeys(note for note in notes if note.text))

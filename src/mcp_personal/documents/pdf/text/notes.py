"""What a page holds beside its body: annotations, form values, and the addresses of its links."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

from mcp_personal.core.text_repair import dehyphenate, one_line, repair_text
from mcp_personal.documents.contents import link_aside
from mcp_personal.documents.pdf.file import load_pymupdf

LINK_PADDING = 2  # Points. A link's box is often a little wider than its label.
INWARD_LINK_STARTS = ("#", "file:#", "file://#")  # A page printed from HTML has the last.


class PageNote(NamedTuple):
    kind: Literal["annotation", "form", "link"]
    text: str  # One line.


def form_value(field: Any) -> str:
    """What was filled in or chosen. Empty for a field that was left alone."""
    value = field.field_value
    if field.field_type_string in ("CheckBox", "RadioButton") and value == "Off":
        return ""
    return ", ".join(value) if isinstance(value, list | tuple) else str(value or "")


def outward_links(page: Any) -> Iterator[tuple[str, Any]]:
    """The address and the box of each link that leads out of the PDF.

    PyMuPDF's `get_links` also looks up each link within the PDF, which takes 30 ms a page.
    """
    pymupdf = load_pymupdf()
    for link in pymupdf.mupdf.fz_load_links(page.this):
        if (address := link.uri()) and not address.startswith(INWARD_LINK_STARTS):
            box = link.rect()
            yield address, pymupdf.Rect(box.x0, box.y0, box.x1, box.y1) * page.derotation_matrix


def text_under(textpage: Any, box: Any) -> str:
    """The letters along the middle of a box. Its edges often touch the lines above and below."""
    mupdf, middle = load_pymupdf().mupdf, (box.y0 + box.y1) / 2
    inset = min(LINK_PADDING, box.width / 4)
    strip = mupdf.FzRect(box.x0 + inset, middle - 0.1, box.x1 - inset, middle + 0.1)
    return str(mupdf.fz_copy_rectangle(textpage.this, strip, False)).strip()


def link_notes(page: Any, textpage: Any) -> Iterator[PageNote]:
    # A label that wraps has one link for each of its lines.
    for address, run in groupby(outward_links(page), lambda link: link[0]):
        label = repair_text("\n".join(dict.fromkeys(text_under(textpage, box) for _, box in run)))
        is_spelt_out = not link_aside(label.replace("\n", ""), address)
        for aside in [] if is_spelt_out else link_aside(dehyphenate(label), address):
            yield PageNote("link", aside.lines[0])


def raw_notes(page: Any, textpage: Any) -> Iterator[PageNote]:
    for annotation in page.annots() if page.first_annot else ():
        # A stamp has no comment, but draws its words.
        yield PageNote("annotation", annotation.info["content"] or annotation.get_text())
    for field in page.widgets() if page.first_widget else ():
        if value := form_value(field).strip():
            name = field.field_label or field.field_name
            yield PageNote("form", f"{name}: {value}" if name else value)
    yield from link_notes(page, textpage)


def page_notes(page: Any, textpage: Any) -> tuple[PageNote, ...]:
    notes = (
        PageNote(kind, one_line(repair_text(text))) for kind, text in raw_notes(page, textpage)
    )
    return tuple(dict.fromkeys(note for note in notes if note.text))

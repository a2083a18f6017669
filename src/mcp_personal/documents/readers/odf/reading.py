"""Reads an OpenDocument text or presentation as a whole."""

from mcp_personal.core.errors import ToolError
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    as_aside,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.readers.odf.styles import OdfStyles
from mcp_personal.documents.readers.odf.walker import OdfDocument
from mcp_personal.documents.readers.office_parts import OfficePackage
from mcp_personal.documents.readers.package import XmlElement, attribute_of, signed_number, tag_of
from mcp_personal.documents.readers.word.running_text import margin_asides


def read_opendocument(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    package = OfficePackage(data)
    manifest = "META-INF/manifest.xml"
    if manifest in package.names and b":encryption-data" in package.read(manifest):
        raise ToolError("is encrypted. Save a copy without a password.")
    content = package.xml("content.xml")
    shared = package.part("styles.xml") if "styles.xml" in package.names else None
    shared_styles = list(shared.root) if shared else []
    ends = {attribute_of(end, "name") for end in content.iter("{*}annotation-end")}
    document = OdfDocument(package, OdfStyles([*shared_styles, *content]), ends)
    masters = OdfDocument(package, OdfStyles(shared_styles))
    master_pages = masters.styles.declared("master-page")
    body = content.find("{*}body")[0]
    if tag_of(body) != "presentation":
        passages = document.story(body)
        return package.contents(split_at_headings(odf_margins(masters, master_pages) + passages))
    pages = list(body.iterchildren("{*}page"))
    sections = [Section({"slide": n}, odf_slide(document, x)) for n, x in enumerate(pages, 1)]
    used = {attribute_of(page, "master-page-name") for page in pages}
    master_pages = [page for page in master_pages if attribute_of(page, "name") in used]
    if master_texts := odf_master_texts(masters, master_pages):
        sections.append(Section({}, master_texts))
    return package.contents(sections)


def odf_margins(masters: OdfDocument, pages: list[XmlElement]) -> list[Passage]:
    return margin_asides(
        (kind, masters.story(margin, is_margin=True))
        for page in pages
        for margin in page
        if (kind := tag_of(margin).partition("-")[0]) in ("header", "footer")
        and attribute_of(margin, "display") != "false"
    )


def odf_reading_order(shape: XmlElement) -> tuple[int, float, float]:
    """As in a PPTX: the title, what the layout places, then the rest from the top."""
    if role := attribute_of(shape, "class"):
        return 0 if role == "title" else 1, 0, 0
    if tag_of(shape) in ("g", "a"):  # These have no place of their own.
        return min(map(odf_reading_order, shape), default=(3, 0, 0))
    if not (top := attribute_of(shape, "y")):
        return 3, 0, 0
    return 2, signed_number(top), signed_number(attribute_of(shape, "x"))


def odf_slide(document: OdfDocument, page: XmlElement) -> list[Passage]:
    for group in [page, *page.iter("{*}g")]:
        group[:] = sorted(group, key=odf_reading_order)
    passages = document.story(page)
    for kind in ("header", "footer"):
        if name := attribute_of(page, f"use-{kind}-name"):
            declarations = page.getparent().iterchildren(f"{{*}}{kind}-decl")
            texts = (x.text or "" for x in declarations if attribute_of(x, "name") == name)
            passages += text_aside(kind, next(texts, ""))
    for notes in page.iterchildren("{*}notes"):
        texts_of_notes = [p for p in document.story(notes) if p.aside not in ("header", "footer")]
        passages += as_aside("speaker notes", texts_of_notes)
    order = {"header": 1, "footer": 1, "speaker notes": 2, "comment": 3}
    return sorted(passages, key=lambda passage: order.get(passage.aside, 0))


def odf_master_texts(masters: OdfDocument, pages: list[XmlElement]) -> list[Passage]:
    """The words that the masters put on the slides, each once."""
    for page in pages:
        for shape in list(page.iter("{*}image", "{*}frame")):
            if tag_of(shape) == "image" or attribute_of(shape, "class"):  # A logo or a placeholder.
                shape.getparent().remove(shape)
    passages = [passage for page in pages for passage in masters.story(page, is_margin=True)]
    texts = {str(passage.lines): passage for passage in passages if not passage.aside}
    return as_aside("slide master", list(texts.values()))

"""Reads what is attached to a sheet of an Excel file: comments, text boxes, charts and pictures."""

from collections.abc import Iterator
from functools import partial

from mcp_personal.tables.grids import CellRange
from mcp_personal.tables.sheets import Sheet, SheetNote, SheetPicture
from mcp_personal.tables.workbooks.archive import (
    MemberLink,
    SheetXml,
    WorkbookArchive,
    local_attributes,
    texts_of,
)


def comment_note(reference: str, author: str, text: str) -> SheetNote:
    cells = CellRange.parse(reference)
    return SheetNote("comment", text, author, (cells.top, cells.left) if cells else None)


def plain_comments(root: SheetXml) -> Iterator[SheetNote]:
    authors = {str(n): author.text for n, author in enumerate(root.iterfind("{*}authors/*"))}
    for comment in root.iterfind(".//{*}comment"):
        author = authors.get(comment.get("authorId")) or ""
        yield comment_note(comment.get("ref", ""), author, texts_of(comment, "t"))


def threaded_comments(archive: WorkbookArchive, member: str) -> Iterator[SheetNote]:
    listing = "xl/persons/person.xml"
    people = archive.xml(listing) if archive.has(listing) else []
    names = {person.get("id"): person.get("displayName", "") for person in people}
    for comment in archive.xml(member).iterfind("{*}threadedComment"):
        author = names.get(comment.get("personId"), "")
        yield comment_note(comment.get("ref", ""), author, texts_of(comment, "text"))


def drawn_words(root: SheetXml) -> str:
    """The paragraphs of a drawing, and a chart's series. A chart's numbers are those of cells."""
    paragraphs = [texts_of(paragraph, "t") for paragraph in root.iterfind(".//{*}p")]
    series = [name.text or "" for name in root.iterfind(".//{*}tx/{*}v")]
    return "\n".join(dict.fromkeys([*paragraphs, *series]))


def add_drawing(sheet: Sheet, archive: WorkbookArchive, member: str) -> None:
    root = archive.xml(member)
    links = {key: link for key, link in archive.links(member).items() if archive.has(link.target)}
    sheet.notes.append(SheetNote("text box", drawn_words(root)))
    for link in links.values():
        if link.kind in ("chart", "chartEx"):
            sheet.notes.append(SheetNote("chart", drawn_words(archive.xml(link.target))))
    for picture in root.iterfind(".//{*}pic"):
        properties: dict[str, str] = {}
        for element in picture.iter():
            properties |= local_attributes(element)
        if source := links.get(properties.get("embed", "")):
            load = partial(archive.read, source.target)
            sheet.pictures.append(SheetPicture(source.target, properties.get("descr", ""), load))


def add_attachments(sheet: Sheet, archive: WorkbookArchive, links: dict[str, MemberLink]) -> None:
    threads = archive.linked_member(links, "threadedComment")
    comments = archive.linked_member(links, "comments")
    if comments.endswith(".xml"):
        sheet.notes += plain_comments(archive.xml(comments))
    if threads:
        # Each thread is repeated as a plain comment, after a notice for older versions of Excel.
        sheet.notes = [note for note in sheet.notes if not note.author.startswith("tc=")]
        sheet.notes += threaded_comments(archive, threads)
    if drawing := archive.linked_member(links, "drawing"):
        add_drawing(sheet, archive, drawing)

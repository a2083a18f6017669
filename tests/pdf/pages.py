"""PDF pages that are hard to read, each in its own way."""

import subprocess

import pymupdf

from mcp_personal.system.programs import find_program


def write_pages(path, *painters):
    """A PDF with a page for each painter, which is a function of that page."""
    with pymupdf.open() as pdf:
        for paint in painters:
            paint(pdf.new_page())
        path.write_bytes(pdf.tobytes(deflate=True))
    return path


def printed_by_libreoffice(source):
    profile = f"-env:UserInstallation={(source.parent / 'profile').as_uri()}"
    convert = [find_program("soffice"), profile, "--headless", "--convert-to", "pdf", source.name]
    subprocess.run(convert, cwd=source.parent, check=True, capture_output=True)
    return source.with_suffix(".pdf")


def add_stream(pdf, content, entries=""):
    xref = pdf.get_new_xref()
    pdf.update_object(xref, f"<<{entries}>>")
    pdf.update_stream(xref, content, compress=False)
    return xref


def typed(text, at=(72, 200), **style):
    return lambda page: page.insert_text(at, text, **style)


def together(*painters):
    return lambda page: [paint(page) for paint in painters]


def cells(markdown):
    """The rows of the tables in a page's Markdown."""
    lines = [line for line in markdown.splitlines() if line.startswith("|") and "---" not in line]
    return [line[1:-1].split("|") for line in lines]


def spelt(text):
    """Text in a font that maps to any characters, so that they come out just as given."""

    def paint(page):
        codes = {char: 33 + n for n, char in enumerate(sorted(set(text) - {" ", "\n"}))} | {" ": 32}
        pairs = " ".join(
            f"<{n:02x}> <{char.encode('utf-16-be').hex()}>" for char, n in codes.items()
        )
        cmap = f"1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfchar {pairs} endbfchar"
        unicode = add_stream(page.parent, f"begincmap {cmap} endcmap".encode())
        font = f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode {unicode} 0 R>>"
        lines = " ".join(f"<{bytes(map(codes.get, line)).hex()}> '" for line in text.split("\n"))
        page.parent.xref_set_key(page.xref, "Resources", f"<</Font<</F {font}>>>>")
        page.set_contents(
            add_stream(page.parent, f"BT /F 11 Tf 13 TL 72 600 Td {lines} ET".encode())
        )

    return paint


def undecodable(page, stream_filter="/FlateDecode"):
    xref = add_stream(page.parent, b"\x01 not what its filter expects \xff")
    page.parent.xref_set_key(xref, "Filter", stream_filter)
    page.set_contents(xref)


def garbled(page):
    """It looks right, but its font does not say which letters the glyphs are."""
    writer = pymupdf.TextWriter(page.rect)
    writer.append((72, 200), "The quick brown fox jumps over the lazy dog", fontsize=16)
    writer.write_text(page)
    page.parent.xref_set_key(page.get_fonts()[0][0], "ToUnicode", "null")


def endless(page):
    """Forms within forms, which would take days to draw."""
    form = "/Subtype/Form/BBox[0 0 9 9]"
    inner = add_stream(page.parent, b"", form)
    for _ in range(12):
        resources = f"/Resources<</XObject<</X {inner} 0 R>>>>"
        inner = add_stream(page.parent, b"/X Do " * 10, form + resources)
    page.parent.xref_set_key(page.xref, "Resources", f"<</XObject<</X {inner} 0 R>>>>")
    page.set_contents(add_stream(page.parent, b"/X Do"))


def bar_chart(page):
    page.insert_text((72, 80), "Figure 1. Sales by year")
    for number, height in enumerate([150, 420, 300, 500]):
        page.draw_rect((90 + 110 * number, 700 - height, 170 + 110 * number, 700), fill=(0, 0, 1))


def table(rows, width=100, size=11, ruled=False, flush_right=False, by_columns=False):
    """Cells may hold line breaks. The first column is always set flush left."""

    def paint(page):
        boxes, top = {}, 100
        for y, row in enumerate(rows):
            height = size * (0.5 + 1.2 * max(cell.count("\n") + 1 for cell in row))
            for x in range(len(row)):
                boxes[x, y] = pymupdf.Rect(30 + width * x, top, 30 + width * (x + 1), top + height)
            top += height
        shape = page.new_shape()
        for x, y in sorted(boxes) if by_columns else boxes:
            box, text = boxes[x, y], rows[y][x]
            left = box.x0 + 0.5
            if flush_right and x:
                left = box.x1 - 0.5 - pymupdf.get_text_length(text, fontsize=size)
            shape.insert_text((left, box.y0 + 1.2 * size), text, fontsize=size, lineheight=1.2)
            if ruled:
                shape.draw_rect(box)
        shape.finish(width=0.3)
        shape.commit()

    return paint

"""Picture files: reading them, and showing them with render_page."""

import io
import struct
import zlib
from base64 import b64decode
from email.message import EmailMessage

import pymupdf
import pytest
from PIL import ExifTags, Image

import mcp_fuzzy_search
from mcp_personal.documents.contents import ReadOptions
from mcp_personal.documents.ocr import OCR_CAUTION, find_ocr
from mcp_personal.documents.pictures.reading import read_picture

from helpers import serve
from pdf.pages import table

pytestmark = pytest.mark.mcp

RED, WHITE = (255, 0, 0), (255, 255, 255)
FORMATS = {"png": "PNG", "jpg": "JPEG", "gif": "GIF", "webp": "WEBP", "tif": "TIFF"}
# red_corner(80, 64) with camera_tags(), as HEIC. The library that reads HEIC cannot write it.
HEIC_PHOTO = (
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAADRpbG9jAAAAAERAAAIAAQAAAAABxQABAAAAAAAAADsAAgAAAAACAAABAAAAAAAAAFYAAAA4aWluZgAAAAAA"
    "AgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADA"
    "aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAr"
    "QgEBA3AAAAMAkAAAAwAAAwAeoCiBBZbqSSmubgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAAB"
    "AA0ABoAAAAAUaXNwZQAAAAAAAABQAAAAQAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEF"
    "gQIDBIUAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAJltZGF0AAAANygBrxmAxmgFJjfqv//UxN/4aXS+fsGuNCQL"
    "mpTaA+UL/mqv2kagePxI+8cHxX8ssvcmvnYHwPgAAAAGRXhpZgAATU0AKgAAAAgAAgESAAMAAAABAAYAAIdpAAQAAAAB"
    "AAAAJgAAAAAAAZADAAIAAAAUAAAAOAAAAAAyMDI0OjAzOjA5IDE0OjA1OjAwAA=="
)


@pytest.fixture(scope="module")
def show():
    """Gives the image that a client gets."""
    with serve(mcp_fuzzy_search) as session:

        def call(file, **arguments):
            reply = session.reply("render_page", file=file, **arguments)
            assert not reply.is_error, reply.content[0].text
            return Image.open(io.BytesIO(b64decode(reply.content[1].data)))

        yield call


def encoded(picture, picture_format="PNG", **options):
    picture.save(stream := io.BytesIO(), picture_format, **options)
    return stream.getvalue()


def red_corner(width=80, height=40):
    picture = Image.new("RGB", (width, height), WHITE)
    picture.paste(RED, (0, 0, width // 2, height // 2))
    return picture


def is_red(picture, x, y):
    red, green, _ = picture.getpixel((int(x * picture.width), int(y * picture.height)))
    return red > 200 > 60 > green


def camera_tags():
    """Of a camera that was held on its side."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:03:09 14:05:00"}
    return exif.tobytes()


def printed(text):
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=300, height=100)
        page.insert_text((20, 50), text, fontsize=14)
        return page.get_pixmap(dpi=96).pil_image()


def lines_of(contents):
    passages = (passage for section in contents.sections for passage in section.passages)
    return [(passage.aside, line) for passage in passages for line in passage.lines]


@pytest.mark.parametrize("ending", ["png", "jpg", "webp", "tif"])
def test_a_photo_is_upright_and_has_its_date(show, tmp_path, ending):
    file = tmp_path / f"photo.{ending}"
    file.write_bytes(encoded(red_corner(), FORMATS[ending], exif=camera_tags()))
    facts = [line for _, line in lines_of(read_picture(file.read_bytes()))]
    assert facts == ["Size: 40 x 80 pixels", "Taken: 2024-03-09 14:05:00"]
    view = show(file)
    assert view.size == (40, 80) and is_red(view, 0.75, 0.25) and not is_red(view, 0.25, 0.25)


def test_a_phones_photo_is_upright_and_has_its_date(show, mcp, tmp_path):
    (file := tmp_path / "IMG_1.HEIC").write_bytes(b64decode(HEIC_PHOTO))
    content = mcp("read_document", file=file)["content"]
    assert content == "Size: 64 x 80 pixels\nTaken: 2024-03-09 14:05:00"
    view = show(file)
    assert view.size == (64, 80) and is_red(view, 0.75, 0.25) and not is_red(view, 0.25, 0.25)


def test_a_large_picture_is_shrunk_and_a_region_shows_its_own_pixels(show, tmp_path):
    red_corner(3000, 2000).save(tmp_path / "a.gif")
    assert show(tmp_path / "a.gif").size == (1500, 1000)
    view = show(tmp_path / "a.gif", region="0.1,0.1,0.4,0.4")
    assert view.size == (900, 600) and view.getcolors() == [(900 * 600, RED)]


@pytest.mark.parametrize(
    ("mode", "colour", "ending", "shown"),
    [("RGBA", (0, 0, 0, 0), "png", WHITE), ("CMYK", (0, 255, 255, 0), "tif", RED)],
)
def test_any_kind_of_colour_is_shown_as_on_paper(show, tmp_path, mode, colour, ending, shown):
    Image.new(mode, (4, 4), colour).save(tmp_path / f"a.{ending}")
    assert show(tmp_path / f"a.{ending}").getpixel((0, 0)) == shown


def test_sixteen_bits_of_grey_are_not_all_white(show, tmp_path):
    picture = Image.new("I;16", (2, 1), 60_000)
    picture.putpixel((0, 0), 30_000)
    picture.save(tmp_path / "a.png")
    assert show(tmp_path / "a.png").getpixel((0, 0)) == (127, 127, 127)


@pytest.mark.needs("tesseract")
def test_each_page_of_a_fax_is_read_and_shown(show, mcp, tmp_path):
    file = tmp_path / "fax.tiff"
    pages = [printed("Invoice for zebras"), red_corner(), printed("Total 4711")]
    pages[0].save(file, save_all=True, append_images=pages[1:])
    contents = read_picture(file.read_bytes(), ReadOptions(ocr=find_ocr()))
    lines = lines_of(contents)
    assert {("", "Pages: 3"), ("ocr", "Invoice for zebras"), ("ocr", "Total 4711")} <= set(lines)
    assert contents.problems == [OCR_CAUTION] and "render_page" in OCR_CAUTION
    assert is_red(show(file, page="2"), 0.2, 0.2)
    assert "picture has 3 pages" in mcp("render_page", file=file, page="4")["error"]


@pytest.mark.needs("tesseract")
def test_ocr_reads_the_cells_of_a_ruled_table(mcp, tmp_path):
    rows = [[town, str(4711 + 13 * n), "Closed"] for n, town in enumerate(["Bath", "York", "Hull"])]
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=360, height=200)
        table(rows, ruled=True)(page)
        page.get_pixmap(dpi=200).save(tmp_path / "scan.png")
    result = mcp("read_document", file=tmp_path / "scan.png", ocr=True)
    assert all(" | ".join(row) in result["content"] for row in rows)
    assert "[ocr]" in result["content"] and result["warnings"] == [OCR_CAUTION]


def test_a_picture_in_a_mail_is_shown_by_its_name(show, mcp, tmp_path):
    mail = EmailMessage()
    mail["Subject"] = "The site"
    mail.set_content("See the plan.")
    mail.add_attachment(encoded(red_corner()), "image", "png", filename="plan.png")
    svg = b'<svg width="9" height="9"><rect width="9" height="9" fill="red"/></svg>'
    mail.add_attachment(svg, "image", "svg+xml", filename="logo.svg")
    mail.add_attachment(b"\x01\0\0\0 EMF", "image", "emf", filename="old.emf")
    (tmp_path / "a.eml").write_bytes(bytes(mail))
    assert is_red(show(tmp_path / "a.eml/plan.png"), 0.2, 0.2)
    assert is_red(show(tmp_path / "a.eml", page="plan.png"), 0.2, 0.2)
    assert is_red(show(tmp_path / "a.eml/logo.svg"), 0.5, 0.5)
    assert "is no PNG" in mcp("render_page", file=tmp_path / "a.eml/old.emf")["error"]
    assert "plan.png" in mcp("render_page", file=tmp_path / "a.eml/plans.png")["error"]


@pytest.mark.parametrize("side", [12_000, 1_000_000])
def test_a_small_file_with_a_huge_picture_is_refused_unread(mcp, tmp_path, side):
    data = bytearray(encoded(red_corner()))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    assert "over 120 million pixels" in mcp("render_page", file=tmp_path / "a.png")["error"]


@pytest.mark.parametrize("name", ["photo.jpg", "photo.pdf", "photo"])
def test_a_jpeg_is_never_just_not_a_pdf(show, mcp, tmp_path, name):
    (tmp_path / name).write_bytes(encoded(red_corner(), "JPEG"))
    error = mcp("extract_pdf_pages", file=tmp_path / name, pages="1")["error"]
    assert "a JPEG picture" in error and "render_page" in error
    assert show(tmp_path / name).size == (80, 40)


def test_a_cut_picture_and_a_document_say_what_they_are(mcp, tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(red_corner())[:60])
    assert "a.png is damaged" in mcp("render_page", file=tmp_path / "a.png")["error"]
    (tmp_path / "a.html").write_text("<p>Words</p>")
    error = mcp("render_page", file=tmp_path / "a.html")["error"]
    assert "an HTML page" in error and "read_document" in error

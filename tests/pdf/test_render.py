"""render_page."""

import json
import random
import resource
from base64 import b64decode

import pymupdf
import pytest

import mcp_fuzzy_search

from helpers import call_cli, call_function, run_cli, serve
from pdf.pages import undecodable

pytestmark = pytest.mark.mcp

RED, WHITE = (255, 0, 0), (255, 255, 255)


@pytest.fixture(scope="module")
def render():
    """Gives the result, the image as the client got it, and its pixels."""
    with serve(mcp_fuzzy_search) as session:

        def call(file, page="1", **arguments):
            reply = session.reply("render_page", file=file, page=page, **arguments)
            text, image = reply.content
            return json.loads(text.text), image, pymupdf.Pixmap(b64decode(image.data))

        yield call


def red_corner(page):
    page.draw_rect((0, 0, page.rect.width / 2, page.rect.height / 2), fill=(1, 0, 0), color=None)


def test_a_page_comes_as_an_image_by_its_label(render, manual):
    result, image, pixels = render(manual, "ii")
    assert result == {"page": 4, "page_label": "ii", "width": pixels.w, "height": pixels.h}
    assert image.mime_type == "image/png" and 1490 < pixels.h <= 1500 and not pixels.is_unicolor
    assert render(manual, 2, one_based=True, dpi=72)[0] == result | {
        "page": 2,
        "page_label": "T-2",
        "width": 595,
        "height": 842,
    }


@pytest.mark.parametrize(
    ("turn", "region", "colour"),
    [
        (0, [0.1, 0.1, 0.4, 0.4], RED),
        (0, "0.6, 0.1, 0.9, 0.4", WHITE),
        (90, "[0.6,0.1,0.9,0.4]", RED),
        (90, [0.1, 0.1, 0.4, 0.4], WHITE),
    ],
)
def test_a_region_is_a_part_of_the_page_as_it_is_shown(render, paint, turn, region, colour):
    file = paint(lambda page: (red_corner(page), page.set_rotation(turn)))
    *_, pixels = render(file, region=region)
    assert pixels.color_topusage() == (1, bytes(colour)) and max(pixels.w, pixels.h) > 1490


def test_noise_on_a_poster_stays_within_the_limits(render, paint):
    def noise(page):
        page.set_mediabox((0, 0, 9000, 9000))
        samples = random.Random(1).randbytes(3 * 900**2)
        page.insert_image(page.rect, pixmap=pymupdf.Pixmap(pymupdf.csRGB, 900, 900, samples, False))

    result, image, pixels = render(paint(noise), dpi=300)
    assert len(image.data) < 1_000_000 and image.mime_type == "image/jpeg"
    assert result["width"] == pixels.w <= 1500 and "dpi was lowered" in result["warnings"][0]


def test_a_damaged_page_does_not_pass_for_blank(render, paint):
    assert "damaged" in render(paint(undecodable), dpi=10)[0]["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"page": "1-3"}, "Give one page"),
        ({"page": "99"}, "out of range"),
        ({"region": [0, 0, 300, 400]}, "fractions"),
        ({"region": "0.5,0,0.5,1"}, "fractions"),
        ({"region": "top"}, "fractions"),
        ({"region": "0,0,nan,1"}, "fractions"),
        ({"region": [0, 0, 1e-9, 1]}, "widen the region"),
        ({"output": "page.png"}, "Unknown argument output"),
    ],
)
def test_bad_arguments_get_advice(mcp, manual, arguments, advice):
    assert advice in mcp("render_page", **{"file": manual, "page": "1"} | arguments)["error"]


@pytest.mark.cli
def test_a_command_writes_the_type_that_the_name_asks_for(manual, tmp_path):
    result = call_cli("render_page", file=manual, page="last", output=tmp_path / "page.JPG")
    assert (tmp_path / "page.JPG").read_bytes().startswith(b"\xff\xd8")
    assert result["page"] == 10 and pymupdf.Pixmap(tmp_path / "page.JPG").w == result["width"]


@pytest.mark.simple
def test_output_is_an_image_within_the_allowed_folders(manual, tmp_path, monkeypatch):
    before, arguments = manual.read_bytes(), {"file": manual, "page": "1", "dpi": 10}
    assert "--output" in call_function("render_page", **arguments)["warnings"][0]
    assert ".png" in call_function("render_page", output=manual, **arguments)["error"]
    monkeypatch.setenv("MCP_FOLDERS", str(manual.parent))
    assert (
        "outside" in call_function("render_page", output=tmp_path / "a.png", **arguments)["error"]
    )
    assert manual.read_bytes() == before and not (tmp_path / "a.png").exists()


@pytest.mark.cli
def test_a_write_that_fails_leaves_the_old_file(manual, tmp_path):
    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (old := tmp_path / "page.png").write_bytes(b"the old image")
    words = ["render-page", manual, "--output", old]
    done = run_cli(mcp_fuzzy_search, *words, preexec_fn=allow_only_small_files)
    assert done.returncode == 1 and "page.png" in json.loads(done.stdout)["error"]
    assert old.read_bytes() == b"the old image" and list(tmp_path.iterdir()) == [old]


def test_with_no_page_the_first_is_shown(mcp, manual):
    assert mcp("render_page", file=manual, dpi=10)["page_label"] == "T-1"

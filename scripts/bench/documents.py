"""Documents: R's manuals, office files, a mailbox and a large ZIP, each beside a bare reader."""

import mailbox
import random
import shutil
import tempfile
import textwrap
import zipfile
from collections.abc import Iterator
from contextlib import closing
from email.message import EmailMessage
from functools import partial
from pathlib import Path

from mcp_personal.system.programs import search_path
from scripts.bench.harness import (
    MB,
    Row,
    Served,
    compare,
    peak_bytes,
    program,
    r_manuals,
    run,
    served,
)

TERM = "eigenvalues"
OFFICE_FILES = 1_000
OFFICE_ORIGINALS = 30  # The others are copies, which neither reader can tell.
MAILS = 10_000
MAIL_ORIGINALS = 200
MAILBOX_MEMORY = 300 * MB
ZIP_FILLERS = 1_000  # Of a megabyte each.


def search(call: Served, folder: Path, query: str = TERM, scope: str = "line") -> None:
    result = call("fuzzy_search_documents", fuzzy_filter=query, path=str(folder), scope=scope)
    if not result["matches"] or result["matches"][0].get("fuzzy"):
        raise RuntimeError(f"{query} was not found: {result}")


def first_search(call: Served, cache: Path, folder: Path) -> None:
    # Deleting the entries is no part of a search, so they are only moved out of its way.
    if (entries := cache / "mcp-personal/documents").exists():
        entries.rename(Path(tempfile.mkdtemp(dir=cache), "old"))
    search(call, folder)


def manual_rows(call: Served, cache: Path) -> Iterator[Row]:
    manuals = r_manuals()

    def pdftotext() -> None:
        for manual in manuals.glob("*.pdf"):
            run(program("pdftotext"), "-q", manual, "-")

    first = partial(first_search, call, cache, manuals)
    yield compare("first search of 3,092 pages, against pdftotext", first, pdftotext, 0.4, rounds=2)
    rga = ["env", f"PATH={search_path()}", program("rga"), f"--rga-cache-path={cache}/rga"]
    bare = partial(run, *rga, "-F", TERM, manuals)
    for name, ours in [
        ("repeated search", partial(search, call, manuals)),
        ("two terms on one page", partial(search, call, manuals, f"{TERM} symmetric", "page")),
    ]:
        yield compare(f"{name}, against cached `rga -F`", ours, bare, 2, rounds=15)


def sentence(rng: random.Random, words: int) -> str:
    letters = "eeeettaaooiinnsshrdlcumwfgyp"
    return " ".join("".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(words))


def write_word_file(path: Path, rng: random.Random) -> None:
    """About four pages, with headings and a table."""
    import docx

    document = docx.Document()
    for _ in range(6):
        document.add_heading(sentence(rng, 3), 1)
        for _ in range(5):
            document.add_paragraph(sentence(rng, 50))
    for row in document.add_table(10, 4).rows:
        for cell in row.cells:
            cell.text = sentence(rng, 2)
    document.add_paragraph(TERM)
    document.save(str(path))


def write_deck(path: Path, rng: random.Random) -> None:
    """Ten slides with speaker notes."""
    import pptx

    deck = pptx.Presentation()
    for _ in range(10):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = sentence(rng, 3)
        slide.placeholders[1].text = "\n".join(sentence(rng, 8) for _ in range(4))
        slide.notes_slide.notes_text_frame.text = sentence(rng, 30)
    deck.save(str(path))


def write_workbook(path: Path, rng: random.Random) -> None:
    """A hundred rows of text, numbers and percentages."""
    import openpyxl

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(["Name", "Note", "Units", "Price", "Share"])
    for row in range(2, 102):
        numbers = [rng.randint(1, 999), round(rng.uniform(1, 999), 2), rng.random()]
        sheet.append([sentence(rng, 2), sentence(rng, 6), *numbers])
        sheet.cell(row, 5).number_format = "0.0%"
    book.save(path)


def office_rows(call: Served, cache: Path, folder: Path) -> Iterator[Row]:
    from office_oxide import Document

    writers = [("docx", write_word_file), ("pptx", write_deck), ("xlsx", write_workbook)]
    files: list[Path] = []
    for number in range(OFFICE_FILES):
        ending, write = writers[number % len(writers)]
        files.append(folder / f"{number}.{ending}")
        if number < OFFICE_ORIGINALS:
            write(files[-1], random.Random(number))
        else:
            shutil.copy(files[number % OFFICE_ORIGINALS], files[-1])

    def bare() -> None:
        for file in files:
            Document.open(file).to_markdown()

    name = f"first search of {OFFICE_FILES:,} office files, against office-oxide"
    yield compare(name, partial(first_search, call, cache, folder), bare, 1.5, rounds=3)


def sample_mail(rng: random.Random, number: int) -> bytes:
    """Every third mail has an HTML version too, and every tenth a table attached."""
    mail = EmailMessage()
    for hop in range(3):
        mail["Received"] = f"from relay{hop}.example.com by mx.example.com with ESMTPS id {number}"
    mail["From"], mail["To"] = f"Sender {number} <s{number}@example.com>", "me@example.com"
    mail["Date"], mail["Subject"] = "Tue, 04 Mar 2025 09:30:00 +0100", sentence(rng, 5)
    paragraphs = [sentence(rng, 60) for _ in range(4)] + [TERM] * (number == 0)
    mail.set_content("\n\n".join(textwrap.fill(text) for text in paragraphs))
    if number % 3 == 0:
        mail.add_alternative("".join(f"<p>{text}</p>\n" for text in paragraphs), subtype="html")
    if number % 10 == 0:
        table = "".join(f"{sentence(rng, 2)},{rng.randint(1, 999)}\n" for _ in range(20))
        mail.add_attachment(f"name,units\n{table}", subtype="csv", filename="units.csv")
    return b"From me@example.com Tue Mar  4 09:30:00 2025\n" + bytes(mail) + b"\n"


def mailbox_rows(call: Served, cache: Path, folder: Path) -> Iterator[Row]:
    originals = [sample_mail(random.Random(number), number) for number in range(MAIL_ORIGINALS)]
    file = folder / "export.mbox"
    file.write_bytes(b"".join(originals) * (MAILS // MAIL_ORIGINALS))

    def bare() -> None:
        with closing(mailbox.mbox(file)) as box:
            for mail in box:
                for part in mail.walk():
                    part.get_payload(decode=True)

    def ours() -> None:
        file.touch()  # So that no worker knows where its messages start.
        first_search(call, cache, file)

    name = f"first search of {MAILS:,} mails in an mbox"
    yield compare(f"{name}, against Python's `mailbox`", ours, bare, 1.5, rounds=3)
    peak = peak_bytes(call.process, ours)
    target = f"{MAILBOX_MEMORY // MB} MB"
    yield Row(f"{name}: memory", f"{peak / MB:.0f} MB", target=target, met=peak <= MAILBOX_MEMORY)


def zip_rows(call: Served, folder: Path) -> Iterator[Row]:
    plain, archive = folder / "report.docx", folder / "large.zip"
    write_word_file(plain, random.Random(0))
    filler = random.Random(0).randbytes(MB)
    with zipfile.ZipFile(archive, "w") as writer:
        for number in range(ZIP_FILLERS):
            writer.writestr(f"photos/{number}.jpg", filler)
        writer.write(plain, plain.name, zipfile.ZIP_DEFLATED)

    def read(file: Path, member: str = "") -> None:
        file.touch()  # So that no worker has it open.
        if TERM not in call("read_document", file=str(file / member))["content"]:
            raise RuntimeError(f"{file} was not read")

    name = "one member of a 1 GB ZIP, against that member as a plain file"
    yield compare(name, partial(read, archive, plain.name), partial(read, plain), 1.5, plus_ms=50)


def container_rows() -> Iterator[Row]:
    """These have a server of their own, whose workers hold no earlier document."""
    with (
        tempfile.TemporaryDirectory() as cache,
        tempfile.TemporaryDirectory() as folder,
        served("mcp_fuzzy_search.py", env={"XDG_CACHE_HOME": cache}) as call,
    ):
        yield from mailbox_rows(call, Path(cache), Path(folder))
        yield from zip_rows(call, Path(folder))


def rows() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as cache,
        tempfile.TemporaryDirectory() as folder,
        served("mcp_fuzzy_search.py", env={"XDG_CACHE_HOME": cache}) as call,
    ):
        yield from manual_rows(call, Path(cache))
        yield from office_rows(call, Path(cache), Path(folder))
    yield from container_rows()

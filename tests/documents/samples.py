"""Small documents of each kind."""

import zipfile

import pymupdf

LABELS = ["T-1", "T-2", "i", "ii", "iii", "iv", "1", "2", "3", "4"]
RULES = [
    {"startpage": 0, "prefix": "T-", "style": "D", "firstpagenum": 1},
    {"startpage": 2, "prefix": "", "style": "r", "firstpagenum": 1},
    {"startpage": 6, "prefix": "", "style": "D", "firstpagenum": 1},
]
OUTLINE = [
    [1, "Preface", 3],
    [1, "Arrays", 7],
    [2, "Indexing arrays", 8],
    [3, "Deep", 8],
    [1, "Lost", -1],
]
TEXTS = {
    3: "Page 9: a scienti\ufb01c approach to linear models",
    7: "We now study the multi-\nnomial distribution of\nmany linear things",
    8: "l-i-n-e-a-r, spelt out\nmodels come later",
}


def write_pdf(path, pages, rules=(), outline=(), **saving):
    with pymupdf.open() as pdf:
        for text in pages:
            page = pdf.new_page()
            writer = pymupdf.TextWriter(page.rect)
            for number, line in enumerate(text.splitlines()):
                writer.append((72, 200 + 13 * number), line, fontsize=11)
            writer.write_text(page)
        if rules:
            pdf.set_page_labels(list(rules))
        pdf.set_toc(list(outline))
        path.write_bytes(pdf.tobytes(**saving))
    return path


def write_manual(path):
    pages = [TEXTS.get(index, f"Sheet {index} of ten") for index in range(10)]
    return write_pdf(path, pages, RULES, OUTLINE)


def write_scan(path, text, stamp=""):
    with pymupdf.open(write_pdf(path, [text])) as typed, pymupdf.open() as scan:
        page = scan.new_page()
        page.insert_image(page.rect, pixmap=typed[0].get_pixmap(dpi=200, colorspace="gray"))
        page.insert_text((72, 820), stamp)
        data = scan.tobytes(deflate=True)
    path.write_bytes(data)
    return path


def write_bad_pdfs(folder):
    """Files that no tool can read, each with the word that its message must hold."""
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": "sesame"}
    write_pdf(folder / "a.pdf", ["secret text"], **locked)
    (folder / "b.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    (folder / "c.pdf").touch()
    (folder / "d.pdf").write_text("<!DOCTYPE html><html>Sign in to download</html>")
    return {"a.pdf": "encrypted", "b.pdf": "damaged", "c.pdf": "empty", "d.pdf": "HTML"}


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"


def relations(kind, target):
    return (
        f'<Relationships xmlns="{OOXML}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{RELATION}/{kind}" Target="{target}"/></Relationships>'
    )


def write_docx(path, text):
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
    document = f'<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main">{body}</w:document>'
    members = {
        "_rels/.rels": relations("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": relations("styles", "styles.xml"),
        "word/styles.xml": f'<w:styles xmlns:w="{OOXML}/wordprocessingml/2006/main"/>',
        "word/document.xml": document,
    }
    return write_zip(path, members)


def write_pptx(path, text):
    names = f'xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main"'
    slides = f'<p:sldIdLst><p:sldId id="256" xmlns:r="{RELATION}" r:id="r1"/></p:sldIdLst>'
    shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
    slide = f"<p:sld {names}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>"
    members = {
        "_rels/.rels": relations("officeDocument", "ppt/presentation.xml"),
        "ppt/presentation.xml": f"<p:presentation {names}>{slides}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations("slide", "slides/slide1.xml"),
        "ppt/slides/slide1.xml": slide,
    }
    return write_zip(path, members)


def write_epub(path, *chapters):
    root = '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/>'
    names = 'xmlns="urn:oasis:names:tc:opendocument:xmlns:container"'
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": f"<container {names}><rootfiles>{root}</rootfiles></container>",
    }
    items = spine = ""
    for number, text in enumerate(chapters, 1):
        items += f'<item id="c{number}" href="{number}.xhtml" media-type="application/xhtml+xml"/>'
        spine += f'<itemref idref="c{number}"/>'
        body = f"<body><p>{text}</p></body>"
        members[f"{number}.xhtml"] = f'<html xmlns="http://www.w3.org/1999/xhtml">{body}</html>'
    parts = f"<metadata/><manifest>{items}</manifest><spine>{spine}</spine>"
    package = f'<package xmlns="http://www.idpf.org/2007/opf" version="3.0">{parts}</package>'
    return write_zip(path, members | {"book.opf": package})

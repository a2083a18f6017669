"""Word files written as XML, to use what python-docx cannot: each case with the text it shows."""

import io
from xml.sax.saxutils import escape, quoteattr

from PIL import Image

from documents.samples import OOXML, RELATION, write_zip

NAMESPACES = {
    "w": f"{OOXML}/wordprocessingml/2006/main",
    "m": f"{OOXML}/officeDocument/2006/math",
    "r": RELATION,
    "a": f"{OOXML}/drawingml/2006/main",
    "pic": f"{OOXML}/drawingml/2006/picture",
    "wp": f"{OOXML}/drawingml/2006/wordprocessingDrawing",
    "v": "urn:schemas-microsoft-com:vml",
}
CHANGE = 'w:id="90" w:author="Bob" w:date="2025-01-01T00:00:00Z"'
# Each list has its id by its place here, from 1. A level is its format, label and other settings.
LISTS = {
    "clauses": [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")],
    "headings": [("decimal", "%1"), ("decimal", "%1.%2")],
    "articles": [("upperRoman", "Article %1"), ("decimalZero", "%1.%2")],
    "steps": [("lowerRoman", "%1)")],
    "words": [("ordinal", "%1"), ("cardinalText", "%2:"), ("ordinalText", "%3:")],
    "rows": [("decimal", "%1.")],
    "bullets": [("bullet", "•"), ("bullet", "o")],
    "changes": [("upperLetter", "%1.")],
}
STEPS_FROM_NINE = len(LISTS) + 1


def png_bytes(colour="red"):
    Image.new("RGB", (40, 30), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(*contents, settings=""):
    """Each of `contents` is XML or plain text."""
    inner = "".join(x if x.startswith("<") else run(x) for x in contents)
    return f"<w:p><w:pPr>{settings}</w:pPr>{inner}</w:p>"


def numbering(name, depth=0):
    key = name if isinstance(name, int) else list(LISTS).index(name) + 1
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>'


def item(name, depth, *contents):
    return paragraph(*contents, settings=numbering(name, depth))


def heading(level, text):
    return paragraph(text, settings=f'<w:pStyle w:val="Heading{level}"/>')


def in_font(text, font):
    return run(text, f'<w:rFonts w:ascii="{font}" w:hAnsi="{font}"/>')


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def above(text):
    return run(text, '<w:vertAlign w:val="superscript"/>')


def below(text):
    return run(text, '<w:vertAlign w:val="subscript"/>')


def field(instruction, result=None, form=""):
    def mark(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    code = f'<w:r><w:instrText xml:space="preserve"> {escape(instruction)} </w:instrText></w:r>'
    shown = "" if result is None else mark("separate") + run(result)
    return mark("begin", form and f"<w:ffData>{form}</w:ffData>") + code + shown + mark("end")


def cell(content, settings=""):
    inner = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{inner}</w:tc>"


def table(*rows, width=2000):
    grid = f'<w:gridCol w:w="{width}"/>' * max(map(len, rows))
    cells = [[x if x.startswith("<w:tc>") else cell(x) for x in row] for row in rows]
    body = "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in cells)
    return f"<w:tbl><w:tblPr/><w:tblGrid>{grid}</w:tblGrid>{body}</w:tbl>{paragraph()}"


def control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def picture(description):
    size = 'cx="400000" cy="300000"'
    names = f'id="5" name="Picture" descr={quoteattr(description)}'
    return (
        f"<w:r><w:drawing><wp:inline><wp:extent {size}/><wp:docPr {names}/><a:graphic>"
        f'<a:graphicData uri="{NAMESPACES["pic"]}"><pic:pic><pic:nvPicPr><pic:cNvPr {names}/>'
        '<pic:cNvPicPr/></pic:nvPicPr><pic:blipFill><a:blip r:embed="image"/></pic:blipFill>'
        f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm></pic:spPr></pic:pic>'
        "</a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
    )


RUBY = (
    '<w:r><w:ruby><w:rubyPr><w:rubyAlign w:val="center"/><w:hps w:val="10"/></w:rubyPr>'
    f"<w:rt>{run('tokio')}</w:rt><w:rubyBase>{run('Tokyo')}</w:rubyBase></w:ruby></w:r>"
)
TEXT_BOX = (
    '<w:r><w:pict><v:shape type="#_x0000_t202" style="position:absolute;margin-left:300pt;'
    f'width:100pt;height:30pt"><v:textbox><w:txbxContent>{paragraph("Boxed 88")}</w:txbxContent>'
    "</v:textbox></v:shape></w:pict></w:r>"
)
DELETED = f"<w:del {CHANGE}><w:r><w:delText>DELETED </w:delText></w:r></w:del>"
COLOURS = '<w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/>'
MENU = f'<w:ddList><w:result w:val="1"/>{COLOURS}</w:ddList>'
TICKED = "<w:checkBox><w:sizeAuto/><w:default w:val='0'/><w:checked/></w:checkBox>"
FRACTION = "<m:f><m:num><m:r><m:t>3</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f>"

WORD_CASES = {
    "symbols": (
        paragraph("Give 50 ", symbol("Symbol", "F06D"), "g daily.")
        + paragraph(symbol("Wingdings", "F0FE"), " fasting ", symbol("Wingdings", "F0A8"), " fed"),
        "Give 50 µg daily.\n\n☑ fasting ☐ fed",
    ),
    "symbol fonts": (
        paragraph("Use 5 k", in_font("W", "Symbol"), " at ", in_font("\uf0b3", "Symbol"), " 9")
        + paragraph("Done ", in_font("R", "Wingdings 2"), " ", in_font("\uf0ff", "Wingdings")),
        "Use 5 kΩ at ≥ 9\n\nDone ☑ [unknown symbol]",
    ),
    "clauses": (
        item("clauses", 0, "Rent")
        + item("clauses", 1, "Rent is due.")
        + paragraph("Bank details follow.")
        + item("clauses", 1, "Late rent bears interest.")
        + item("clauses", 0, "Repairs")
        + item("clauses", 1, "The tenant keeps up:")
        + item("clauses", 2, "the garden;")
        + item("clauses", 2, "the gutters."),
        "1. Rent\n  1.1 Rent is due.\n\nBank details follow.\n\n  1.2 Late rent bears interest.\n"
        "2. Repairs\n  2.1 The tenant keeps up:\n    (a) the garden;\n    (b) the gutters.",
    ),
    "labels with words": (
        item("articles", 0, "Name")
        + item("articles", 0, "Seat")
        + item("articles", 1, "Office")
        + item("words", 0, "prize")
        + item("words", 1, "cup")
        + item("words", 2, "place"),
        "Article I Name\nArticle II Seat\n  II.01 Office\n1st prize\n  One: cup\n    First: place",
    ),
    "a list that starts again": (
        item("steps", 0, "mix")
        + item("steps", 0, "bake")
        + item(STEPS_FROM_NINE, 0, "cool")
        + item(STEPS_FROM_NINE, 0, "slice"),
        "i) mix\nii) bake\nix) cool\nx) slice",
    ),
    "bullets": (item("bullets", 0, "fruit") + item("bullets", 1, "plum"), "- fruit\n  - plum"),
    "raised and lowered": (
        paragraph("10", above("-"), above("12"), " of H", below("2"), "O on the 4", above("th"))
        + paragraph("2", above("n+1"), " and 101", below("2"), " and x", below("i"))
        + paragraph("Add 1", above("3"), "/", below("4"), " cups"),
        "10^-12 of H2O on the 4th\n\n2^(n+1) and 101_2 and x_i\n\nAdd 1 3/4 cups",
    ),
    "equation": (
        paragraph("Take ", f"<m:oMath>{FRACTION}</m:oMath>", " of it"),
        "Take (3/4) of it",
    ),
    "struck and hidden": (
        paragraph("Now ", run("100", "<w:strike/>"), " 120", run(" secret", "<w:vanish/>"), " net"),
        "Now ~~100~~ 120 net\n\n> [hidden text] secret",
    ),
    "phonetic guide": (paragraph("Meet in ", RUBY, " today"), "Meet in Tokyo today"),
    "links": (
        paragraph("Book in ", f'<w:hyperlink r:id="link">{run("the portal")}</w:hyperlink>', ".")
        + paragraph("Ask ", field('HYPERLINK "mailto:hr@example.org" \\o "Tip"', "Ann"), "."),
        "Book in the portal.\n> [link] the portal: https://leave.example.org/book\n\n"
        "Ask Ann.\n> [link] Ann: mailto:hr@example.org",
    ),
    "fields": (
        paragraph("Figure ", field("SEQ Figure \\* ARABIC", "1"), " shows it")
        + paragraph(field("FORMCHECKBOX", form=TICKED), " in ", field("FORMDROPDOWN", form=MENU)),
        "Figure 1 shows it\n\n☑ in Blue",
    ),
    "tracked changes": (
        item("changes", 0, "Pay ", DELETED, f"<w:ins {CHANGE}>{run('55 ')}</w:ins>", "pounds"),
        "A. Pay 55 pounds",
    ),
    "content controls": (
        control(paragraph("Whole block")) + paragraph("Dear ", control(run("Okafor")), ","),
        "Whole block\n\nDear Okafor,",
    ),
    "comment": (
        paragraph(
            "Notice is ",
            f'<w:commentRangeStart w:id="1"/>{run("thirty days")}<w:commentRangeEnd w:id="1"/>',
            '<w:r><w:commentReference w:id="1"/></w:r>',
            " at least.",
        ),
        'Notice is thirty days at least.\n\n> [comment] Ann: Too short? (on "thirty days")',
    ),
    "notes": (
        paragraph("Costs 40", '<w:r><w:footnoteReference w:id="2"/></w:r>', " euros"),
        "Costs 40 euros\n\n> [footnote] Before tax.",
    ),
    "merged and numbered cells": (
        table(
            ["No", "Group", "Item"],
            [item("rows", 0), cell("Drinks", '<w:vMerge w:val="restart"/>'), "tea"],
            [item("rows", 0), cell("", "<w:vMerge/>"), "milk"],
            [cell("Total", '<w:gridSpan w:val="2"/>'), "15"],
        ),
        "| No | Group | Item |\n| --- | --- | --- |\n| 1. | Drinks | tea |\n| 2. |  | milk |\n"
        "| Total |  | 15 |",
    ),
    "nested table": (
        table(["Outer", table(["Key", "Value"], ["depth", "72"], width=900)]),
        "Outer\n\n| Key | Value |\n| --- | --- |\n| depth | 72 |",
    ),
    "text box": (paragraph("Beside ", TEXT_BOX, "the box"), "Beside the box\n\nBoxed 88"),
    "picture": (
        paragraph("See ", picture("A red tile"), "here"),
        "See here\n\n> [image] A red tile (image1.png)",
    ),
    "headings": (
        heading(1, "Scope")
        + heading(1, "Operation")
        + heading(2, "Speed limits")
        + heading(2, "Limits")
        + paragraph("Stay under six bar."),
        "# 1 Scope\n\n# 2 Operation\n\n## 2.1 Speed limits\n\n## 2.2 Limits\n\nStay under six bar.",
    ),
}


def list_definitions(lists):
    definitions = instances = ""
    for key, (name, levels) in enumerate(lists.items(), 1):
        inner = ""
        for depth, (style, label, *others) in enumerate(levels):
            others += [f'<w:pStyle w:val="Heading{depth + 1}"/>'] if name == "headings" else []
            inner += (
                f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
                f'{"".join(others)}<w:suff w:val="space"/><w:lvlText w:val="{label}"/></w:lvl>'
            )
        definitions += f'<w:abstractNum w:abstractNumId="{key}">{inner}</w:abstractNum>'
        instances += f'<w:num w:numId="{key}"><w:abstractNumId w:val="{key}"/></w:num>'
    steps = list(LISTS).index("steps") + 1
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    again = f'<w:num w:numId="{len(lists) + 1}"><w:abstractNumId w:val="{steps}"/>{restart}</w:num>'
    return definitions + instances + again


def write_word(path, body, lists=LISTS, header="", members=()):
    """`members` adds files that the body links to by their kind: {"aFChunk": (name, data)}."""
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="Heading{n + 1}"><w:name w:val="heading {n + 1}"/>'
        f'<w:pPr>{numbering("headings", n)}<w:outlineLvl w:val="{n}"/></w:pPr></w:style>'
        for n in range(2)
    )
    parts = {"styles": styles, "numbering": list_definitions(lists)}
    if "footnoteReference" in body:
        rules = "".join(
            f'<w:footnote w:type="{kind}" w:id="{key}">{paragraph()}</w:footnote>'
            for key, kind in enumerate(["separator", "continuationSeparator"])
        )
        parts["footnotes"] = f'{rules}<w:footnote w:id="2">{paragraph("Before tax.")}</w:footnote>'
    if "commentReference" in body:
        parts["comments"] = (
            f'<w:comment w:id="1" w:author="Ann">{paragraph("Too short?")}</w:comment>'
        )
    section = ""
    if header:
        parts["header"] = header
        section = '<w:headerReference w:type="default" r:id="header"/>'
    names = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())

    def member(root, content):
        return f'<?xml version="1.0" encoding="UTF-8"?><w:{root} {names}>{content}</w:{root}>'

    files = {x: (f"{x}.xml", member(x.replace("header", "hdr"), xml)) for x, xml in parts.items()}
    files |= {"image": ("media/image1.png", png_bytes()), **dict(members)}
    links = [link(kind, kind, name) for kind, (name, _) in files.items()]
    links.append(
        link("link", "hyperlink", "https://leave.example.org/book", 'TargetMode="External"')
    )
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    types = (
        f'<Types xmlns="{OOXML}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Default Extension="png" ContentType="image/png"/><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>'
    )
    document = member("document", f"<w:body>{body}<w:sectPr>{section}</w:sectPr></w:body>")
    return write_zip(
        path,
        {
            "[Content_Types].xml": types,
            "_rels/.rels": link_list([link("main", "officeDocument", "word/document.xml")]),
            "word/_rels/document.xml.rels": link_list(links),
            "word/document.xml": document,
            **{f"word/{name}": content for name, content in files.values()},
        },
    )


def link(key, kind, target, mode=""):
    return f'<Relationship Id="{key}" Type="{RELATION}/{kind}" Target="{target}" {mode}/>'


def link_list(links):
    namespace = f"{OOXML}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(links)}</Relationships>'

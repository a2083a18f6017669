"""The pictures, form fields and equations of an RTF file."""

import re
from functools import partial

from mcp_personal.core.symbol_fonts import check_box
from mcp_personal.documents.contents import InnerFiles, Passage, picture_aside
from mcp_personal.documents.readers.package import XmlElement
from mcp_personal.documents.readers.word.fields import UNSET_FORM_RESULT
from mcp_personal.documents.readers.word.rtf_definitions import RtfDefinitions
from mcp_personal.documents.readers.word.rtf_syntax import RtfGroup

RTF_PICTURE_ENDINGS = {
    "pngblip": "png",
    "jpegblip": "jpg",
    "emfblip": "emf",
    "wmetafile": "wmf",
    "dibitmap": "dib",
    "macpict": "pict",
}


def shape_settings(shape: RtfGroup) -> dict[str, RtfGroup]:
    """The values of a shape's or a picture's settings, by name."""
    owners = [shape, *shape.groups("shpinst"), *shape.groups("picprop")]
    return {
        name.raw_text().strip(): value
        for owner in owners
        for setting in owner.groups("sp")
        for name, value in zip(setting.groups("sn"), setting.groups("sv"), strict=False)
    }


def rtf_picture(picture: RtfGroup, description: str, pictures: InnerFiles) -> list[Passage]:
    endings = [RTF_PICTURE_ENDINGS[x] for x in picture.settings() if x in RTF_PICTURE_ENDINGS]
    name = ""
    if endings:
        load = partial(bytes.fromhex, picture.raw_text())
        name = pictures.add(f"image{len(pictures) + 1}.{endings[0]}", load)
    return picture_aside(name, description)


def rtf_form_value(field: RtfGroup, definitions: RtfDefinitions) -> str:
    for form in field.descendants("formfield"):
        settings = form.settings()
        for inner in form.groups():
            settings |= inner.settings()
        result = settings.get("ffres", UNSET_FORM_RESULT)
        if result == UNSET_FORM_RESULT:
            result = settings.get("ffdefres", 0)
        if settings.get("fftype") == 1:
            return check_box(bool(result))
        entries = list(form.descendants("ffl"))[result : result + 1]
        return "".join(map(definitions.plain_text, entries))
    return ""


def rtf_math_element(group: RtfGroup, definitions: RtfDefinitions) -> XmlElement:
    """An equation as DOCX has it. RTF has the same elements, with an `m` before each name."""
    from lxml import etree

    is_run = group.name == "mr" or not re.fullmatch("m[a-zA-Z]+", group.name)
    element = etree.Element("r" if is_run else group.name[1:])
    if group.name == "mr" or not group.groups():
        text = "".join(filter(str.isprintable, definitions.plain_text(group)))
        element.set("val", text)
        etree.SubElement(element, "t").text = text
    else:
        inner = [child for child in group.groups() if child.name != "mmathPict"]
        element.extend(rtf_math_element(child, definitions) for child in inner)
    return element

"""Takes a mail apart: its headers, the texts of its body, and its attachments."""

import io
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from mcp_personal.containers.members import Member, MemberError, MemberNames
from mcp_personal.containers.mime import MimePart, decode_mail_text, parse_part
from mcp_personal.containers.outlook import outlook_as_mime
from mcp_personal.core.file_kinds import KIND_BY_ENDING, OLE_START, ZIP_START, ending_of
from mcp_personal.core.text_files import UTF16_MARKS

SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
ENCRYPTED_MAIL_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
ATTACHED_MAIL_TYPES = ("message/rfc822", "message/global")
OFFICE_MEMBERS = {
    b"word/document.xml": ".docx",
    b"xl/workbook.xml": ".xlsx",
    b"ppt/slides/": ".pptx",
}
MAX_SUBJECT_NAME_CHARS = 60


class BodyText(NamedTuple):
    text: str
    is_html: bool
    other_version: str = ""  # Of HTML, the plain text that was sent beside it.


@dataclass
class Mail:
    headers: dict[str, str]  # Those of SHOWN_HEADERS that it has, decoded.
    body: list[BodyText] = field(default_factory=list)
    attachments: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    names: MemberNames = field(default_factory=MemberNames)

    def add_part(self, part: MimePart) -> None:
        if part.media_type in ENCRYPTED_MAIL_TYPES:
            self.problems.append("Its body is encrypted or sealed. Open it in a mail program.")
        elif not (inner_parts := part.parts()):
            if is_body_text(part):
                self.add_text(part)
            else:
                self.add_attachment(part)
        elif part.media_type == "multipart/alternative":
            self.add_alternatives(inner_parts)
        else:
            for inner in inner_parts:
                self.add_part(inner)

    def add_text(self, part: MimePart) -> None:
        parameters = part.parameters()
        text = decode_mail_text(part.content(), parameters.get("charset"))
        if parameters.get("format", "").lower() == "flowed":
            text = unflowed(text, drops_space=parameters.get("delsp") == "yes")
        if text.strip():
            self.body.append(BodyText(text, is_html=part.media_type == "text/html"))

    def add_alternatives(self, versions: list[MimePart]) -> None:
        """Keep the last version with text, as mail programs do, and the attachments of all."""
        before = self.body
        chosen: list[BodyText] = []
        for version in versions:
            self.body = []
            self.add_part(version)
            if self.body and chosen and not chosen[0].is_html:
                self.body[0] = self.body[0]._replace(other_version=chosen[0].text)
            chosen = self.body or chosen
        self.body = before + chosen

    def add_attachment(self, part: MimePart) -> None:
        data = part.content()
        name = self.names.add(attachment_name(part, data, len(self.attachments) + 1))
        is_inline = part.media_type.startswith("image/") and "content-id" in part.headers
        self.attachments.append(Member(name, len(data), lambda _: io.BytesIO(data), is_inline))


@lru_cache(maxsize=1)  # A mail is read for its text, and then at once for its attachments.
def parse_mail(data: bytes) -> Mail:
    """Read a MIME or Outlook message."""
    if data.startswith(OLE_START):
        data = outlook_as_mime(data)
    elif data.startswith(UTF16_MARKS):  # As Notepad and PowerShell save text.
        data = data.decode("utf-16", "replace").encode()
    data = data.lstrip(b"\xef\xbb\xbf\r\n")
    if b"\n" not in data:  # Lines end as on old Macs.
        data = data.replace(b"\r", b"\n")
    message = parse_part(data)
    if not message.headers and len(message.body) == len(data):
        raise MemberError("is no mail: it has no headers. Check where it came from.")
    mail = Mail(shown_headers(message))
    mail.add_part(message)
    return mail


def unflowed(text: str, drops_space: bool) -> str:
    """A space ends a line that goes on, unless the next is quoted more or less deeply."""
    lines: list[str] = []
    open_depth = None
    for line in text.splitlines():
        words = line.lstrip(">")
        depth = len(line) - len(words)
        if depth == open_depth and words.strip() and line != "-- ":
            lines[-1] = lines[-1][: -1 if drops_space else None] + words.removeprefix(" ")
        else:
            lines.append(line)
        open_depth = depth if words.endswith(" ") and words.strip() not in ("", "--") else None
    return "\n".join(lines)


def shown_headers(message: MimePart) -> dict[str, str]:
    present = [name for name in SHOWN_HEADERS if name.lower() in message.headers]
    return {name: text for name in present if (text := message.header(name.lower()))}


def is_body_text(part: MimePart) -> bool:
    if part.media_type.startswith("multipart/"):  # Its boundary is missing, so it is one text.
        return True
    if part.media_type not in ("text/plain", "text/html"):
        return False
    disposition = part.headers.get("content-disposition", "").strip().lower()
    return not disposition.startswith("attachment") and not part.file_name()


def attachment_name(part: MimePart, data: bytes, number: int) -> str:
    """A name whose ending says what the attachment is."""
    name = part.file_name()
    if part.media_type in ATTACHED_MAIL_TYPES:
        subject = parse_part(data).header("subject")[:MAX_SUBJECT_NAME_CHARS]
        name = name or " ".join(re.sub(r'[\\/:*?"<>|]', " ", subject).split()) or "message"
        return name if ending_of(name) == "eml" else f"{name}.eml"
    if ending_of(name).isalnum() and not ending_of(name).isdecimal():  # Not "Offer v1.2".
        return name
    return (name or f"attachment-{number}") + usual_ending(part.media_type, data)


def ending_by_content(data: bytes) -> str:
    if data.startswith(ZIP_START + b"\3\4"):
        return next((e for name, e in OFFICE_MEMBERS.items() if name in data), ".zip")
    kinds = (KIND_BY_ENDING[ending] for ending in ("pdf", "rtf", "png", "jpg"))
    return next((f".{kind.name}" for kind in kinds if data.startswith(kind.start)), "")


def usual_ending(media_type: str, data: bytes) -> str:
    import mimetypes

    if media_type == "application/octet-stream":
        return ending_by_content(data)
    is_text = media_type.startswith(("text/", "message/"))
    return mimetypes.guess_extension(media_type) or (".txt" if is_text else "")

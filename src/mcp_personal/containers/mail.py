"""Takes a mail apart: its headers, the texts of its body, and its attachments."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from mcp_personal.containers.members import Member, MemberError, MemberNames
from mcp_personal.containers.outlook import outlook_message
from mcp_personal.core.encodings import decoded_text
from mcp_personal.core.file_kinds import OLE_START, ending_of
from mcp_personal.core.text_files import UTF16_MARKS

MimePart = Any  # An email.message.Message. That package is slow to import.

SHOWN_HEADERS = {name.lower(): name for name in ("From", "To", "Cc", "Bcc", "Date", "Subject")}
ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bBqQ]\?[^?]*\?=(?:\s+(?==\?))?)+")
# Mail programs put these labels on text in the wider character set, as the WHATWG records.
WIDER_CHARSETS = {
    "iso-8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "ks_c_5601-1987": "cp949",
    "euc-kr": "cp949",
    "shift_jis": "cp932",
}
ENCRYPTED_MAIL_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
ATTACHED_MAIL_TYPES = ("message/rfc822", "message/global")
MAX_SUBJECT_NAME_CHARS = 60


class BodyText(NamedTuple):
    text: str
    is_html: bool


@dataclass
class Mail:
    headers: dict[str, str]  # Those of SHOWN_HEADERS that it has, decoded.
    body: list[BodyText] = field(default_factory=list)
    attachments: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    names: MemberNames = field(default_factory=MemberNames)

    def add_part(self, part: MimePart) -> None:
        content_type = part.get_content_type()
        if content_type in ENCRYPTED_MAIL_TYPES:
            self.problems.append("Its body is encrypted or sealed. Open it in a mail program.")
        elif content_type == "multipart/alternative" and part.is_multipart():
            self.add_alternatives(part.get_payload())
        elif content_type.startswith("multipart/") and part.is_multipart():
            for inner in part.get_payload():
                self.add_part(inner)
        elif is_body_text(part):
            text = decode_mail_text(part.get_payload(decode=True), part.get_content_charset())
            if part.get_param("format") == "flowed":
                text = unwrap_flowed(text, drops_space=part.get_param("delsp") == "yes")
            if text.strip():
                self.body.append(BodyText(text, content_type == "text/html"))
        else:
            self.add_attachment(part)

    def add_alternatives(self, versions: list[MimePart]) -> None:
        """Keep the last version with text, as mail programs do, and the attachments of all."""
        before = self.body
        chosen: list[BodyText] = []
        for version in versions:
            self.body = []
            self.add_part(version)
            chosen = self.body or chosen
        self.body = before + chosen

    def add_attachment(self, part: MimePart) -> None:
        data = attachment_bytes(part)
        name = self.names.add(attachment_name(part, data, len(self.attachments) + 1))
        is_inline = part.get_content_maintype() == "image" and "content-id" in part
        self.attachments.append(Member(name, len(data), lambda _: io.BytesIO(data), is_inline))


@lru_cache(maxsize=1)  # A mail is read for its text, and then at once for its attachments.
def parse_mail(data: bytes) -> Mail:
    """Read a MIME or Outlook message. The newer `email.policy.default` is five times slower."""
    from email import message_from_bytes

    if data.startswith(OLE_START):
        message = outlook_message(data)
    elif data.startswith(UTF16_MARKS):  # As Notepad and PowerShell save text.
        message = message_from_bytes(data.decode("utf-16", "replace").encode())
    else:
        message = message_from_bytes(data.lstrip(b"\xef\xbb\xbf\r\n"))
    if not message.keys():
        raise MemberError("is no mail: it has no headers. Check where it came from.")
    mail = Mail(shown_headers(message))
    mail.add_part(message)
    return mail


def parse_headers(data: bytes) -> dict[str, str]:
    """The shown headers, given the start of a MIME message."""
    from email import message_from_bytes

    return shown_headers(message_from_bytes(re.split(rb"\n\r?\n", data, maxsplit=1)[0]))


def shown_headers(message: MimePart) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for name, value in message.raw_items():
        if name.lower() in SHOWN_HEADERS and (text := decode_mail_header(value)):
            values.setdefault(name.lower(), []).append(text)
    return {shown: ", ".join(values[key]) for key, shown in SHOWN_HEADERS.items() if key in values}


def decode_mail_header(value: str) -> str:
    """A header as one line. It may hold raw 8-bit text, or words such as `=?utf-8?B?...?=`."""
    if not value.isascii():
        value = decode_mail_text(value.encode(errors="surrogateescape"), None)
    return " ".join(ENCODED_WORDS.sub(decode_words, value).split())


def decode_words(words: re.Match[str]) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        return "".join(decode_mail_text(*piece) for piece in decode_header(words[0]))
    except HeaderParseError:
        return words[0]


def decode_mail_text(data: bytes, charset: str | None) -> str:
    """Text in its declared character set. Where that is missing or wrong, it is guessed."""
    with suppress(LookupError, ValueError):
        return data.decode(WIDER_CHARSETS.get(charset or "", charset or "utf-8"))
    return decoded_text(data)


def unwrap_flowed(text: str, drops_space: bool) -> str:
    """Join the lines of format=flowed text, in which a space ends a line that goes on."""
    return re.sub(r"(?<!^--) \r?\n(?:>+ ?| )?(?=.)", "" if drops_space else " ", text, flags=re.M)


def is_body_text(part: MimePart) -> bool:
    content_type = part.get_content_type()
    if content_type.startswith("multipart/"):  # Its boundary is missing, so it is one text.
        return True
    if content_type not in ("text/plain", "text/html"):
        return False
    return part.get_content_disposition() != "attachment" and not given_file_name(part)


def attachment_bytes(part: MimePart) -> bytes:
    if not part.is_multipart():
        return part.get_payload(decode=True) or b""
    # The parser has taken an attached message apart, so it is put together again.
    policy = part.policy.clone(max_line_length=None)
    data = b"".join(inner.as_bytes(policy=policy) for inner in part.get_payload())
    if str(part.get("content-transfer-encoding")).lower() == "base64":  # Forbidden, but common.
        import binascii

        with suppress(binascii.Error):
            return binascii.a2b_base64(data)
    return data


def given_file_name(part: MimePart) -> str:
    """The name that the sender gave, without its folders."""
    from email.message import Message

    # `get_filename` would turn raw 8-bit text into question marks, so it is given decoded headers.
    headers = Message()
    for name, value in part.raw_items():
        if name.lower() in ("content-type", "content-disposition") and "name" in value.lower():
            headers[name] = decode_mail_text(value.encode(errors="surrogateescape"), None)
    name = decode_mail_header(headers.get_filename("")) if headers.keys() else ""
    return name.replace("\\", "/").rpartition("/")[2]


def attachment_name(part: MimePart, data: bytes, number: int) -> str:
    """A name whose ending says what the attachment is."""
    name, content_type = given_file_name(part), part.get_content_type()
    if content_type in ATTACHED_MAIL_TYPES:
        subject = parse_headers(data).get("Subject", "")[:MAX_SUBJECT_NAME_CHARS]
        name = name or " ".join(re.sub(r'[\\/:*?"<>|]', " ", subject).split()) or "message"
        return name if ending_of(name) == "eml" else f"{name}.eml"
    if ending_of(name):
        return name
    return (name or f"attachment-{number}") + usual_ending(content_type)


def usual_ending(content_type: str) -> str:
    import mimetypes

    if content_type == "application/octet-stream":
        return ""
    is_text = content_type.startswith(("text/", "message/"))
    return mimetypes.guess_extension(content_type) or (".txt" if is_text else "")

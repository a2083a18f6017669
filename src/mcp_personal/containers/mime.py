"""Splits a MIME message into its parts, and decodes their headers and bodies.

Python's `email` parser goes through a message line by line, which would be most of the time that a
search of a mailbox takes. So the splitting is done here, and `email` decodes names and words.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from mcp_personal.core.encodings import decoded_text

HEADER_BLOCK = re.compile(rb"(?:(?:[!-9;-~]++[ \t]*+:|[ \t]|>?From )[^\n]*+(?:\n|\Z))*+")
USED_HEADER = re.compile(
    rb"(?im)^(from|to|cc|bcc|date|subject|content-[a-z-]++)[ \t]*+:(.*+(?:\n[ \t].*+)*+)"
)
MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)")
HEADER_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')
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


@dataclass(slots=True)
class MimePart:
    headers: dict[str, str]  # Only those that are used, by their names in lower case.
    body: bytes  # Still in its transfer encoding.
    media_type: str = "text/plain"
    inner: list["MimePart"] | None = None  # Set if it is a multipart and has been split.

    def header(self, name: str) -> str:
        """A header as one line, with words such as `=?utf-8?B?...?=` decoded."""
        return decode_header_words(self.headers.get(name, ""))

    def parameters(self) -> dict[str, str]:
        """Those of the Content-Type header, such as `charset`."""
        found = HEADER_PARAMETER.findall(self.headers.get("content-type", ""))
        return {name.lower(): quoted or bare for name, quoted, bare in found}

    def file_name(self) -> str:
        """The name that the sender gave, without its folders."""
        naming = {key: self.headers.get(key, "") for key in ("content-disposition", "content-type")}
        if "name" not in " ".join(naming.values()).lower():
            return ""
        from email.message import Message

        message = Message()
        for key, value in naming.items():
            message[key] = value
        name = decode_header_words(message.get_filename(""))
        return name.replace("\\", "/").rpartition("/")[2]

    def content(self) -> bytes:
        encoding = self.headers.get("content-transfer-encoding", "").strip().lower()
        if encoding == "quoted-printable":
            return binascii.a2b_qp(self.body)
        if encoding != "base64":
            return self.body
        try:
            return binascii.a2b_base64(self.body + b"==")  # Some senders leave the padding out.
        except binascii.Error:  # It was cut off one letter into a group of four.
            return binascii.a2b_base64(re.sub(rb"[^A-Za-z0-9+/]", b"", self.body)[:-1])

    def parts(self) -> list["MimePart"]:
        """What a multipart holds. Nothing for any other part, or if the boundary is missing."""
        if self.inner is None:
            is_multipart = self.media_type.startswith("multipart/")
            boundary = self.parameters().get("boundary", "").rstrip() if is_multipart else ""
            default = "message/rfc822" if self.media_type == "multipart/digest" else "text/plain"
            pieces = between_boundaries(self.body, boundary.encode()) if boundary else ()
            self.inner = [parse_part(piece, default) for piece in pieces]
        return self.inner


def parse_part(data: bytes, default_type: str = "text/plain") -> MimePart:
    block = HEADER_BLOCK.match(data)
    end = block.end() if block else 0
    headers: dict[str, str] = {}
    for raw_name, raw_value in USED_HEADER.findall(data, 0, end):
        name, value = raw_name.decode().lower(), decode_mail_text(raw_value)
        if name not in headers:
            headers[name] = value
        elif name in ("to", "cc", "bcc"):
            headers[name] = f"{headers[name].rstrip()},{value}"
    media_type = MEDIA_TYPE.match(headers.get("content-type", ""))
    body = data[end:].removeprefix(b"\r").removeprefix(b"\n")
    return MimePart(headers, body, media_type[1].lower() if media_type else default_type)


def between_boundaries(body: bytes, boundary: bytes) -> Iterator[bytes]:
    """The parts of a multipart's body. The last one may lack its closing boundary."""
    _, *pieces = (b"\n" + body).split(b"\n--" + boundary)
    part: bytes | None = None
    for piece in pieces:
        rest_of_line, _, following = piece.partition(b"\n")
        if rest_of_line.strip() == b"--":
            break
        if not rest_of_line.strip():
            if part:
                yield part.removesuffix(b"\r")
            part = following
        elif part is not None:  # The boundary of an inner multipart may begin like this one.
            part += b"\n--" + boundary + piece
    if part:
        yield part.removesuffix(b"\r")


def decode_header_words(value: str) -> str:
    return " ".join(ENCODED_WORDS.sub(decode_word_run, value).split())


def decode_word_run(words: re.Match[str]) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        return "".join(decode_mail_text(*piece) for piece in decode_header(words[0]))
    except HeaderParseError:
        return words[0]


def decode_mail_text(data: bytes, charset: str | None = None) -> str:
    """Text in its declared character set. Where that is missing or wrong, it is guessed."""
    charset = (charset or "utf-8").lower()
    with suppress(LookupError, ValueError):
        return data.decode(WIDER_CHARSETS.get(charset, charset))
    return decoded_text(data)

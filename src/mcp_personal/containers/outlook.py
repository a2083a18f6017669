"""Turns an Outlook .msg file into a MIME message, so that both are read alike."""

import io
from typing import Any

from mcp_personal.containers.members import MemberError

OUTLOOK_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
OUTLOOK_ATTACHED_MESSAGE = "__substg1.0_3701000D"
OUTLOOK_RTF_BODY = 0x1009
OUTLOOK_PROPERTIES = "__properties_version1.0"


def outlook_as_mime(data: bytes) -> bytes:
    from oxmsg import Message

    storage: Any = Message.load(io.BytesIO(data))._storage
    if not is_outlook_message(storage):
        raise MemberError("is no Outlook mail: it holds something else. Check where it came from.")
    return bytes(mime_of_storage(storage))


def mime_of_storage(storage: Any) -> Any:
    """An email.message.Message."""
    from email.header import Header
    from email.mime.multipart import MIMEMultipart
    from email.mime.text import MIMEText

    from oxmsg import Message

    source, message = Message(storage), MIMEMultipart()
    for name, value in outlook_headers(source):
        if text := " ".join(value.replace("\0", "").split()):
            message[name] = Header(text, "utf-8").encode()
    if html := outlook_html(source):
        message.attach(MIMEText(html.rstrip("\0"), "html", "utf-8"))
    elif text := source.body or "":
        message.attach(MIMEText(text.rstrip("\0"), "plain", "utf-8"))
    elif source.properties.binary_prop_value(OUTLOOK_RTF_BODY):
        message.attach(MIMEText("[Its body is only in Outlook's RTF. Save the mail as .eml.]"))
    for attachment in storage.iter_attachment_storages():
        message.attach(mime_of_attachment(attachment))
    return message


def outlook_html(source: Any) -> str:
    try:
        return source.html_body or ""
    except UnicodeError:  # Its code page is wrong. Outlook keeps a plain body too.
        return ""


def outlook_headers(source: Any) -> list[tuple[str, str]]:
    from email.utils import format_datetime

    from oxmsg.domain import constants

    text = source.properties.str_prop_value
    address = text(constants.PID_SENDER_SMTP_ADDRESS) or text(constants.PID_SENDER_EMAIL_ADDRESS)
    sender = name_and_address(text(constants.PID_SENDER_NAME) or "", address or "")
    headers = [("From", sender or source.sender or ""), ("Subject", source.subject)]
    if date := source.sent_date:
        headers.append(("Date", format_datetime(date)))
    for recipient in source.recipients:
        role = recipient.properties.int_prop_value(constants.PID_RECIPIENT_TYPE)
        header = OUTLOOK_RECIPIENT_HEADERS.get(role, "To")
        headers.append((header, name_and_address(recipient.name, recipient.email_address)))
    return headers


def name_and_address(name: str, address: str) -> str:
    if "@" not in address:  # Exchange's own addresses, /O=.../CN=..., mean nothing to a reader.
        return name
    return address if name in ("", address) else f"{name} <{address}>"


def mime_of_attachment(storage: Any) -> Any:
    from email.encoders import encode_base64
    from email.message import Message
    from email.mime.message import MIMEMessage

    from oxmsg.attachment import Attachment
    from oxmsg.domain import constants

    for inner in storage.storages:
        if inner.name == OUTLOOK_ATTACHED_MESSAGE and is_outlook_message(inner):
            return MIMEMessage(mime_of_storage(with_full_header(inner)))
    attachment, part = Attachment(storage), Message()
    text = attachment.properties.str_prop_value
    name = attachment.file_name or text(constants.PID_ATTACH_FILENAME) or ""
    content_type = (attachment.mime_type or "").rstrip("\0")
    is_simple = not content_type.startswith(("multipart/", "message/"))
    part["Content-Type"] = content_type if is_simple else "application/octet-stream"
    part.add_header("Content-Disposition", "attachment", filename=name.rstrip("\0"))
    if text(constants.PID_ATTACH_CONTENT_ID):
        part["Content-ID"] = "<inline>"
    part.set_payload(attachment.file_bytes or b"")
    encode_base64(part)
    return part


def is_outlook_message(storage: Any) -> bool:
    return any(stream.name == OUTLOOK_PROPERTIES for stream in storage.streams)


def with_full_header(storage: Any) -> Any:
    """An attached message's properties have a header 8 bytes shorter than oxmsg expects."""
    for stream in storage.streams:
        if stream.name == OUTLOOK_PROPERTIES:
            stream.bytes_ = stream.bytes_[:24] + bytes(8) + stream.bytes_[24:]
    return storage

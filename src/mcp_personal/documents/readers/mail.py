"""Reads a mail: its headers, its body, and the names of its attachments."""

from functools import partial

from mcp_personal.containers.mail import BodyText, Mail, parse_mail
from mcp_personal.containers.members import Member
from mcp_personal.documents.contents import (
    Contents,
    InnerFile,
    Passage,
    ReadOptions,
    Section,
    picture_aside,
)
from mcp_personal.documents.readers.web.pages import html_passages


def read_mail(data: bytes, options: ReadOptions) -> Contents:
    return mail_contents(parse_mail(data))


def mail_contents(mail: Mail) -> Contents:
    head = [f"{name}: {value}" for name, value in mail.headers.items()]
    if attached := [member.name for member in mail.attachments if not member.is_inline]:
        head.append(f"Attachments: {', '.join(attached)}")
    passages = [Passage(head)] if head else []
    for text in mail.body:
        passages += body_passages(text)
    contents = Contents([Section({}, passages)], list(mail.problems))
    for member in mail.attachments:
        contents.children[member.name] = InnerFile(partial(member_bytes, member), member.size)
        if member.is_inline:
            passages += picture_aside(member.name)
    return contents


def body_passages(body: BodyText) -> list[Passage]:
    if body.is_html:
        # A newsletter's addresses can be longer than its text, so they come after it.
        passages = html_passages(body.text, with_title=False)
        if body.other_version and all(passage.aside for passage in passages):  # Only pictures.
            passages += body_passages(BodyText(body.other_version, is_html=False))
        return sorted(passages, key=lambda passage: passage.aside == "link")
    return [Passage(body.text.strip("\r\n").rstrip().splitlines(), "source")]


def member_bytes(member: Member) -> bytes:
    return member.open("").read()

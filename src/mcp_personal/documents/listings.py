"""Lists what an archive or a mailbox holds, a page at a time."""

import re
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile, with_path
from mcp_personal.containers.mail import shown_headers
from mcp_personal.containers.mailboxes import Mailbox
from mcp_personal.containers.members import size_words
from mcp_personal.containers.mime import parse_part
from mcp_personal.containers.opening import open_container
from mcp_personal.containers.walking import is_mailbox
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief, encode

MAX_LISTED_MEMBERS = 200
MAIL_HEAD_BYTES = 64_000  # Servers put their own headers before the sender's.
MAX_LISTED_FIELD_CHARS = 100
SIZE_AFTER_NAME = re.compile(r" \([\d.]+ [KMG]?B\)$")
LISTED_MESSAGE = re.compile(r"(?i)(?:message )?(\d+)(?:\.eml)?(?::.*)?")


class ListingPage(NamedTuple):
    entries: list[str]
    total: int
    example: str  # A member's name.
    problems: list[str]


def member_entry(name: str, size: int | None) -> str:
    """How `parts` lists a member."""
    return name if size is None else f"{name} ({size_words(size)})"


def name_in_entry(file: InputFile, part: str) -> str:
    """The member that `part` names, be it a bare name or an entry of `parts`."""
    if is_mailbox(file) and (message := LISTED_MESSAGE.fullmatch(part.strip())):
        return f"{message[1]}.eml"
    return SIZE_AFTER_NAME.sub("", part.strip()).replace("\\", "/").strip("/")


def listing_result(file: InputFile, page: ListingPage, offset: int) -> Result:
    """Here `offset` counts members."""
    noun = "messages" if is_mailbox(file) else "members"
    if offset and offset >= page.total:
        raise ToolError(f"offset is past the end: there are {page.total} {noun}.")
    for problem in page.problems:
        warn(with_path(file, problem))
    content = f"{noun.capitalize()}: {page.total:,}."
    if page.example:
        content += f" To read one, add its name to the path, as in {file}/{page.example}"
    if page.total > MAX_LISTED_MEMBERS and not is_mailbox(file):
        content += "\nTo list fewer, give a folder or a piece of a name as part."
    parts: list[str] = []
    result: Result = {"file": str(file), "content": content, "parts": parts}
    room = CALL.get().room(result)
    for entry in page.entries:
        room -= len(encode(entry)) + 1
        if room < 0 and parts:
            break
        parts.append(entry)
    end = offset + len(parts)
    return result | {"truncated": True, "next_offset": end} if end < page.total else result


def listing_page(file: InputFile, part: str, offset: int) -> ListingPage | InputFile:
    """A job. It lists the members that have `part` in their names, such as those of one folder.
    If `part` names one member, it gives that file to read instead."""
    container, name = open_container(file), name_in_entry(file, part)
    chosen = container.members
    if name:
        if isinstance(container, Mailbox) or container.find(name):
            return file.inner(name)
        chosen = [member for member in chosen if name.casefold() in member.name.casefold()]
        if not chosen:  # It may lie deeper. If not, the error names the closest members.
            return file.inner(name)
    members = chosen[offset : offset + MAX_LISTED_MEMBERS]
    if isinstance(container, Mailbox):
        entries = [
            message_entry(member.name, container.members.read_start(position, MAIL_HEAD_BYTES))
            for position, member in enumerate(members, offset)
        ]
    else:
        entries = [member_entry(member.name, member.size) for member in members]
    example = members[0].name if members else ""
    return ListingPage(entries, len(chosen), example, container.problems)


def message_entry(name: str, head: bytes) -> str:
    headers = shown_headers(parse_part(head))
    fields = [day_of(headers.get("Date", "")), headers.get("From"), headers.get("Subject")]
    shown = [brief(field, MAX_LISTED_FIELD_CHARS) for field in fields if field]
    return f"{name}: {' | '.join(shown)}" if shown else name


def day_of(date_header: str) -> str:
    """A mail's date as 2025-03-04, or as it is written if that is no date."""
    from email.utils import parsedate

    moment = parsedate(date_header)
    return f"{moment[0]:04}-{moment[1]:02}-{moment[2]:02}" if moment else date_header

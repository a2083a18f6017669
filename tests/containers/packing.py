"""Makes archives and mails as other programs write them."""

import io
import struct
import tarfile
import zipfile
import zlib
from email.message import EmailMessage

END_OF_CHAIN, FAT_SECTOR, NO_ENTRY = 0xFFFFFFFE, 0xFFFFFFFD, 0xFFFFFFFF


def as_bytes(content):
    return content.encode() if isinstance(content, str) else bytes(content)


def zip_bytes(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def tar_bytes(members, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def with_entry_field(data, name, offset, value):
    """Overwrite a field of a ZIP member's entry in the central directory."""
    start = data.rindex(name.encode()) - 46 + offset
    return data[:start] + value + data[start + len(value) :]


def encrypted_zip(name, text, password):
    """One member under the ZIP format's own cipher, which Python reads but does not write."""
    keys = [0x12345678, 0x23456789, 0x34567890]

    def crc_step(crc, byte):
        return zlib.crc32(bytes([byte]), crc ^ 0xFFFFFFFF) ^ 0xFFFFFFFF

    def update(byte):
        keys[0] = crc_step(keys[0], byte)
        keys[1] = ((keys[1] + (keys[0] & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
        keys[2] = crc_step(keys[2], keys[1] >> 24)

    for byte in password.encode():
        update(byte)
    plain, sealed = text.encode(), bytearray()
    for byte in bytes(11) + bytes([zlib.crc32(plain) >> 24]) + plain:
        key = keys[2] | 2
        sealed.append(byte ^ (key * (key ^ 1)) >> 8 & 0xFF)
        update(byte)
    data = zip_bytes({name: sealed, "open.txt": "zebra"}, zipfile.ZIP_STORED)
    data = with_entry_field(data, name, 8, b"\1\0")
    data = with_entry_field(data, name, 16, struct.pack("<I", zlib.crc32(plain)))
    return with_entry_field(data, name, 24, struct.pack("<I", len(plain)))


def mail(subject="Offer", body="See the estimate.", attachments=()):
    message = EmailMessage()
    message["From"], message["To"] = "Sales <sales@example.com>", "buyer@example.com"
    message["Date"], message["Subject"] = "Tue, 04 Mar 2025 09:30:00 +0100", subject
    message.set_content(body)
    for name, content in attachments:
        message.add_attachment(as_bytes(content), "application", "octet-stream", filename=name)
    return message


def mailbox_bytes(messages):
    line = b"From sales@example.com Tue Mar  4 09:30:00 2025\n"
    return b"".join(line + bytes(message) + b"\n" for message in messages)


def outlook_storage(properties, header_size, **inner):
    """The streams of a message, recipient or attachment, given its properties by their ids."""
    table, streams = bytes(header_size), {}
    for number, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HHIQ", 0x3, number, 0, value)
            continue
        kind, data = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        table += struct.pack("<HHIQ", kind, number, 0, len(data))
        streams[f"__substg1.0_{number:04X}{kind:04X}"] = data
    return streams | inner | {"__properties_version1.0": table}


def compound_file(tree):
    """An OLE file of nested dicts, whose streams are each under 4,096 bytes."""
    entries, small, small_chain = [], bytearray(), []

    def chain(first, count):
        return [*range(first + 1, first + count), END_OF_CHAIN]

    def add(name, value, sibling):
        index, child, start, size = len(entries), NO_ENTRY, 0, 0
        entries.append(None)
        if isinstance(value, dict):
            for inner_name, inner in value.items():
                child = add(inner_name, inner, child)
        else:
            start, size, count = len(small_chain), len(value), len(value) // 64 + 1
            small_chain.extend(chain(start, -(-size // 64)))
            small.extend(value.ljust(64 * (len(small_chain) - start), b"\0")[: 64 * count])
        entries[index] = [name, 1 if isinstance(value, dict) else 2, sibling, child, start, size]
        return index

    def entry_bytes(name, kind, sibling, child, start, size):
        fields = name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, NO_ENTRY, sibling, child
        return struct.pack("<64sHBBIII36xIQ", *fields, start, size)

    def sectors(data):
        return bytes(data).ljust(-(-len(data) // 512) * 512, b"\0")

    add("Root Entry", tree, NO_ENTRY)
    entries[0][1], entries[0][4:] = 5, [1, len(small)]
    parts = [small, struct.pack(f"<{len(small_chain)}I", *small_chain)]
    parts = [sectors(part) for part in [*parts, b"".join(entry_bytes(*e) for e in entries)]]
    table, starts = [FAT_SECTOR], []
    for part in parts:
        starts.append(len(table))
        table += chain(len(table), len(part) // 512)
    head = struct.pack("<8s16x5H10x", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6)
    small_table = starts[1], len(parts[1]) // 512
    head += struct.pack("<9I", 1, starts[2], 0, 4096, *small_table, END_OF_CHAIN, 0, 0)
    table_bytes = struct.pack(f"<{len(table)}I", *table)
    return head.ljust(512, b"\xff") + table_bytes.ljust(512, b"\xff") + b"".join(parts)

"""The index's tables. docs/index-format.md describes them, and every release must read them."""

import os
import sqlite3
from functools import cached_property
from typing import Any

from mcp_personal.library.config import Config
from mcp_personal.library.text.tokens import PLUSES, SHARP

APPLICATION_ID = 0x5044464C  # "PDFL"
SCHEMA_VERSION = 3
TOKENIZER = (
    f"porter unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '{PLUSES}{SHARP}'"
)
FORMAT_1 = f"""
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    indexed_at TEXT NOT NULL,
    title TEXT,
    author TEXT,
    subject TEXT,
    keywords TEXT,
    created TEXT,
    modified TEXT,
    pages INTEGER NOT NULL DEFAULT 0,
    scanned_pages INTEGER NOT NULL DEFAULT 0,
    damaged_pages INTEGER NOT NULL DEFAULT 0,
    ocr_language TEXT,
    error TEXT,
    retry INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE files (
    path BLOB NOT NULL,
    stamp TEXT NOT NULL,
    document_id TEXT NOT NULL,
    PRIMARY KEY (path, stamp)
) WITHOUT ROWID;
CREATE INDEX files_by_document ON files (document_id);
CREATE TABLE folders (path BLOB PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    document_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    UNIQUE (document_id, number)
);
CREATE INDEX pages_by_label ON pages (document_id, label);
CREATE VIRTUAL TABLE page_text USING fts5 (
    text,
    readings,
    tokenize = "{TOKENIZER}"
);
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
"""
FORMAT_1_IS_WHOLE = """SELECT count(*) = (SELECT total(pages) FROM main.documents)
    AND count(*) = (SELECT count(*) FROM page_text_docsize)
    AND (SELECT count(*) FROM main.documents) = (SELECT count(DISTINCT document_id) FROM main.files)
    FROM pages"""
FORMAT_1_TO_2 = f"""
ALTER TABLE documents ADD COLUMN first_heading TEXT;
ALTER TABLE documents ADD COLUMN problems TEXT;
CREATE TABLE places (page_id INTEGER PRIMARY KEY, headings TEXT NOT NULL, part TEXT);
CREATE VIRTUAL TABLE page_headings USING fts5 (
    top,
    every,
    tokenize = "{TOKENIZER}"
);
CREATE VIRTUAL TABLE document_names USING fts5 (
    path,
    title,
    cover,
    pages UNINDEXED,
    tokenize = "{TOKENIZER}"
);
CREATE TABLE vectors (
    page_id INTEGER NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (page_id, model)
) WITHOUT ROWID;
CREATE TABLE ocr_pages (
    document_id TEXT NOT NULL,
    language TEXT NOT NULL,
    page TEXT NOT NULL
);
PRAGMA user_version = 2;
"""
FORMAT_2_IS_WHOLE = f"""SELECT ({FORMAT_1_IS_WHOLE})
    AND count(*) = (SELECT count(*) FROM places)
    AND count(*) = (SELECT total(pages) FROM document_names)
    FROM pages"""
HAS_GAPS = "(error NOTNULL OR scanned_pages OR damaged_pages OR problems NOTNULL)"
FORMAT_2_TO_3 = f"""
ALTER TABLE documents ADD COLUMN cited_title TEXT;
ALTER TABLE documents ADD COLUMN cover_pictures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE places ADD COLUMN language TEXT;
ALTER TABLE vectors ADD COLUMN passages BLOB;
CREATE INDEX documents_with_gaps ON documents (id) WHERE {HAS_GAPS};
CREATE TABLE words (
    language TEXT NOT NULL,
    word TEXT NOT NULL,
    documents INTEGER NOT NULL,
    PRIMARY KEY (language, word)
) WITHOUT ROWID;
CREATE TABLE containers (
    path BLOB NOT NULL,
    stamp TEXT NOT NULL,
    reader_version INTEGER NOT NULL,
    members TEXT NOT NULL,
    PRIMARY KEY (path, stamp)
);
PRAGMA user_version = 3;
"""


class Index(sqlite3.Connection):
    """An open index, with the config that it was opened under."""

    config: Config
    hides_files = False  # It holds some that lie outside the allowed folders.

    @cached_property
    def page_count(self) -> int:
        """For a reader, whose view does not change."""
        return int(self.scalar("SELECT total(pages) FROM main.documents"))

    def scalar(self, sql: str, *parameters: object) -> Any:
        """The first value that a query yields, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def state(self, key: str) -> Any:
        return self.scalar("SELECT value FROM state WHERE key = ?", key)

    def set_state(self, key: str, value: str) -> None:
        self.execute("REPLACE INTO state VALUES (?, ?)", [key, value])

    def note_change(self, key: str) -> None:
        """Tell every process that holds the `vectors` or the `words` in memory to reload them."""
        self.set_state(key, os.urandom(8).hex())

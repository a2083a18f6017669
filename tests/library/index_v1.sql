-- An index in format 1. Every release must open it, so it never changes.
-- The tokenchars are U+2064 and U+2063.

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
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '⁤⁣'"
);
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA application_id = 1346651724;
PRAGMA user_version = 1;

INSERT INTO documents VALUES (
    '00112233aabbccdd', '00112233aabbccdd00112233aabbccdd00112233aabbccdd00112233aabbccdd', 900,
    '2026-01-01T00:00:00Z', 'Menu', 'Kitchen', 'Food', 'figs', '2020-01-02', NULL,
    2, 1, 0, NULL, NULL, 0
), (
    'e3b0c44298fc1c14', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 0,
    '2026-01-01T00:00:00Z', NULL, NULL, NULL, NULL, NULL, NULL,
    0, 0, 0, NULL, 'The file is empty (0 bytes). Get a new copy.', 0
);
INSERT INTO files VALUES
    (CAST('/library/menu.pdf' AS BLOB), '900:1700000000000000000', '00112233aabbccdd'),
    (CAST('/library/spare.pdf' AS BLOB), '900:1700000001000000000', '00112233aabbccdd'),
    (CAST('/library/empty.pdf' AS BLOB), '0:1700000002000000000', 'e3b0c44298fc1c14');
INSERT INTO folders VALUES (CAST('/library' AS BLOB), '2049:131073');
INSERT INTO pages VALUES
    (1, '00112233aabbccdd', 1, 'iv', 'text'),
    (2, '00112233aabbccdd', 2, 'v', 'scan');
INSERT INTO page_text (rowid, text, readings) VALUES (
    1,
    'Cafés serve wellknown C' || char(0x2064) || '++' || char(0x200b) || ' and C' || char(0x2063)
        || '# figs in ' || char(0x200b) || '東' || char(0x200b) || '京' || char(0x200b) || '.',
    'serve well-known C' || char(0x2064) || '++' || char(0x200b) || ' and'
), (2, '', '');
INSERT INTO state VALUES ('last_run', '{"started":"2026-01-01T00:00:00Z",'
    || '"finished":"2026-01-01T00:00:01Z","indexed":0,"skipped":0,"removed":0,"duplicates":1,'
    || '"errors":1,"ocr_required":1}');

-- An index in format 3, with a vector, a page of an unfinished OCR run and an archive's listing.
-- Every release must open it, so it never changes.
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

ALTER TABLE documents ADD COLUMN first_heading TEXT;
ALTER TABLE documents ADD COLUMN problems TEXT;
CREATE TABLE places (page_id INTEGER PRIMARY KEY, headings TEXT NOT NULL, part TEXT);
CREATE VIRTUAL TABLE page_headings USING fts5 (
    top,
    every,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '⁤⁣'"
);
CREATE VIRTUAL TABLE document_names USING fts5 (
    path,
    title,
    cover,
    pages UNINDEXED,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '⁤⁣'"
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

INSERT INTO places VALUES (1, '[]', NULL), (2, '[]', NULL);
INSERT INTO document_names (rowid, path, title, cover, pages) VALUES (
    1, 'library menu spare', 'menu kitchen',
    'cafés cafésserve serve servewellknown wellknown wellknownc cand and andc cfigs figs figsin in in東京 東京',
    2
);
INSERT INTO vectors VALUES (1, '0123456789abcdef', x'7f00c140');
INSERT INTO state VALUES ('vectors', '00ff00ff00ff00ff');
INSERT INTO ocr_pages VALUES (
    '00112233aabbccdd', 'eng', '[2, "v", "ocr", "Wines", "", [[0, "Wines", 0, "likely"]], null]'
);

ALTER TABLE documents ADD COLUMN cited_title TEXT;
ALTER TABLE documents ADD COLUMN cover_pictures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE places ADD COLUMN language TEXT;
ALTER TABLE vectors ADD COLUMN passages BLOB;
CREATE INDEX documents_with_gaps ON documents (id) WHERE (error NOTNULL OR scanned_pages OR damaged_pages OR problems NOTNULL);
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

UPDATE documents SET cited_title = 'Menu' WHERE title = 'Menu';
UPDATE places SET language = 'en';
UPDATE vectors SET passages = x'8090';
INSERT INTO words VALUES
    ('en', 'and', 1), ('en', 'cafés', 1), ('en', 'figs', 1), ('en', 'serve', 1),
    ('en', 'wellknown', 1);
INSERT INTO state VALUES ('words', 'ff00ff00ff00ff00');
INSERT INTO containers VALUES (
    CAST('/library/tools.zip' AS BLOB), '300:1700000003000000000', 4, '[["run.exe", 120, ""]]'
);

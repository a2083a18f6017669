"""Bringing an index to the present format, from its own stored text.

One transaction adds the tables, and later ones fill them with whole documents. So a kill loses
only the last step, and an index too big for one call is finished by the next.
"""

from collections.abc import Sequence

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.library.store.records import page_ids
from mcp_personal.library.store.schema import (
    APPLICATION_ID,
    FORMAT_1,
    FORMAT_1_IS_WHOLE,
    FORMAT_1_TO_2,
    FORMAT_2_IS_WHOLE,
    FORMAT_2_TO_3,
    SCHEMA_VERSION,
    Index,
)
from mcp_personal.library.store.writing import (
    count_cover_pictures,
    store_names,
    store_places,
    store_words,
)
from mcp_personal.library.text.headings import Heading, find_headings
from mcp_personal.library.text.tokens import plain_readings, strip_token_marks

PAGES_PER_MIGRATION_STEP = 500


def format_version(db: Index) -> int:
    """The index's format, or 0 while the file is blank. Anything else is refused."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    file = db.config.database
    if application != APPLICATION_ID and (application or version or tables):
        raise ToolError(f"{file} is another program's database. Choose another --index.")
    if version > SCHEMA_VERSION:
        raise ToolError(
            f"{file} has the newer format {version}, and this release reads up to "
            f"{SCHEMA_VERSION}. Upgrade mcp-pdf-library, or choose another --index."
        )
    return int(version) if tables else 0


def is_migrated(db: Index) -> bool:
    return format_version(db) == SCHEMA_VERSION and db.state("migrated_up_to") is None


def migrate(db: Index) -> None:
    """Create the tables, or upgrade them. The caller holds the index's lock."""
    version = format_version(db)
    if version == 0:
        db.execute("PRAGMA page_size = 8192")
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(f"BEGIN IMMEDIATE; {FORMAT_1} {FORMAT_1_TO_2} {FORMAT_2_TO_3} COMMIT;")
    elif version < SCHEMA_VERSION:
        # An earlier release may have been stopped on its way from format 1 to format 2.
        lacks_places = version == 1 or db.state("migrated_up_to") is not None
        is_whole = FORMAT_1_IS_WHOLE if lacks_places else FORMAT_2_IS_WHOLE
        if db.scalar("PRAGMA quick_check(1)") != "ok" or not db.scalar(is_whole):
            raise ToolError(f"{db.config.database} is damaged: delete it, then index again.")
        steps = FORMAT_1_TO_2 + FORMAT_2_TO_3 if version == 1 else FORMAT_2_TO_3
        begun = "REPLACE INTO state VALUES ('migrated_up_to', '');"
        db.executescript(f"BEGIN IMMEDIATE; {steps} {begun} COMMIT;")
    if (last_id := db.state("migrated_up_to")) is not None:
        migrate_documents(db, last_id)


def migrate_documents(db: Index, last_id: str) -> None:
    documents = db.execute("SELECT id, pages FROM documents WHERE id > ? ORDER BY id", [last_id])
    waiting, call, uncommitted = documents.fetchall(), CALL.get(), 0
    for done, (document_id, pages) in enumerate(waiting):
        call.check()
        call.progress(0, 100, f"Upgrading the index: {done}/{len(waiting)} documents")
        migrate_document(db, document_id)
        db.set_state("migrated_up_to", document_id)
        uncommitted += pages
        if uncommitted >= PAGES_PER_MIGRATION_STEP:
            db.commit()
            uncommitted = 0
    db.execute("DELETE FROM state WHERE key = 'migrated_up_to'")
    db.commit()


def migrate_document(db: Index, document_id: str) -> None:
    ids = page_ids(db, document_id)
    if ids and not db.scalar("SELECT 1 FROM places WHERE page_id = ?", ids[0]):
        add_headings_and_readings(db, document_id)
    store_words(db, ids)
    count_cover_pictures(db, document_id)
    store_names(db, document_id)


def add_headings_and_readings(db: Index, document_id: str) -> None:
    """What format 1 lacks."""
    headings: dict[int, Sequence[Heading]] = {}
    for page_id in page_ids(db, document_id):
        sql = "SELECT text, readings FROM page_text WHERE rowid = ?"
        text, readings = db.execute(sql, [page_id]).fetchone()
        headings[page_id] = find_headings(strip_token_marks(text))
        if added := plain_readings(text):
            readings = "\n".join(filter(None, [readings, *added]))
            db.execute("UPDATE page_text SET readings = ? WHERE rowid = ?", [readings, page_id])
    store_places(db, document_id, headings, {})

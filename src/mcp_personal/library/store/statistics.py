"""Counts of what the index holds, and a check that it is sound."""

import sqlite3

from mcp_personal.core.text import Result
from mcp_personal.library.store.opening import has_error_code
from mcp_personal.library.store.records import HAS_SCANS, count_statuses, last_run
from mcp_personal.library.store.schema import FORMAT_2_IS_WHOLE, Index


def is_sound(db: Index, thorough: bool) -> bool:
    try:
        if db.scalar("PRAGMA quick_check(1)") != "ok" or not db.scalar(FORMAT_2_IS_WHOLE):
            return False
        if thorough:
            db.rollback()  # FTS5 spells its check as a write, which needs the newest view.
            for table in ("page_text", "page_headings", "document_names"):
                db.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
    except sqlite3.DatabaseError as error:
        if has_error_code(error, "CORRUPT"):
            return False
        raise
    return True


def index_statistics(db: Index, thorough: bool) -> Result:
    config, statuses = db.config, count_statuses(db)
    scans = db.scalar(f"SELECT count(*) FROM documents WHERE {HAS_SCANS}")
    damaged = f"damaged: delete {config.database}, then call index_documents"
    return {
        "library_paths": list(map(str, config.library_paths)),
        "index_path": str(config.database.parent),
        "documents": statuses.total(),
        "pages": int(db.scalar("SELECT total(pages) FROM documents")),
        "pages_with_vectors": db.scalar("SELECT count(DISTINCT page_id) FROM vectors"),
        "duplicates": db.scalar("SELECT count(*) FROM files") - statuses.total(),
        "scans": scans if config.detect_scans else 0,
        "ocr_required": statuses["ocr_required"],
        "failures": statuses["error"],
        "index_size": db.scalar("PRAGMA page_count") * db.scalar("PRAGMA page_size"),
        "last_run": last_run(db),
        "integrity": "ok" if is_sound(db, thorough) else damaged,
    }

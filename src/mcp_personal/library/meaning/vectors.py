"""Making vectors for each page that lacks them."""

from mcp_personal.core.calls import CALL
from mcp_personal.library.config import Config
from mcp_personal.library.meaning.model import Model, fetch_model, load_model
from mcp_personal.library.meaning.passages import page_vectors
from mcp_personal.library.store.opening import connect_index, holding_lock
from mcp_personal.library.store.records import text_of_page
from mcp_personal.library.store.schema import Index
from mcp_personal.system.processes import cores

PAGES_PER_VECTOR_STEP = 64


def fill_vectors(config: Config) -> None:
    """Embed each page with no vector, or one of format 2. Runs may change the index meanwhile."""
    CALL.get().progress(0, 100, "Loading the model")
    fetch_model(config.model)
    model = load_model(config.model)
    sql = """SELECT id FROM pages WHERE NOT EXISTS (
        SELECT 1 FROM vectors WHERE (page_id, model) = (id, ?) AND passages NOTNULL
    )"""
    with holding_lock(config, ".vectors-lock"), connect_index(config) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        while waiting := [page_id for (page_id,) in db.execute(sql, [model.id])]:
            for done in range(0, len(waiting), PAGES_PER_VECTOR_STEP):
                percent = round(100 * done / len(waiting), 2)
                CALL.get().progress(percent, 100, f"Vectors: {done}/{len(waiting)} pages")
                embed_pages(db, model, waiting[done : done + PAGES_PER_VECTOR_STEP])


def embed_pages(db: Index, model: Model, ids: list[int]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    def stored_texts() -> dict[int, str]:
        sql = f"SELECT id FROM pages WHERE id IN ({', '.join(map(str, ids))})"
        return {page_id: text_of_page(db, page_id) for (page_id,) in db.execute(sql)}

    CALL.get().check()
    texts = stored_texts()
    with ThreadPoolExecutor(cores()) as threads:
        made = threads.map(lambda text: page_vectors(model, text), texts.values())
        vectors = dict(zip(texts, made, strict=True))
    with db:
        db.note_change("vectors")
        for page_id, text in stored_texts().items():
            if text == texts.get(page_id):  # Else a run has given its id to another page.
                row = (page_id, model.id, *vectors[page_id])
                db.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)

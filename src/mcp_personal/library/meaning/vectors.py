"""Pages as vectors: making them, and finding those that are near a query's meaning."""

import re
import threading
from collections.abc import Iterable
from typing import Any

from mcp_personal.core.calls import CALL, warn
from mcp_personal.library.config import Config
from mcp_personal.library.meaning.model import Model, fetch_model, load_model
from mcp_personal.library.searching.keywords import KeywordQuery
from mcp_personal.library.searching.names import Naming
from mcp_personal.library.searching.scope import PageScope
from mcp_personal.library.store.opening import connect_index, holding_lock
from mcp_personal.library.store.records import note_vector_change, text_of_page
from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.headings import LETTERS
from mcp_personal.library.threads import run_on_threads
from mcp_personal.system.processes import cores

EMBEDDED_WORDS = 110  # A page's first, which say what it is about. Numbers are left out.
PAGES_PER_VECTOR_STEP = 64
ROWS_PER_PRODUCT = 2_000  # So many vectors at a time are widened to floats.
NEAREST_PAGES = 100
MIN_SIMILARITY = 0.3  # A page that has none of the words must be this near to be a result.


def page_vector(model: Model, text: str) -> bytes:
    """A byte for each dimension. Only the direction counts, so the largest may fill its byte."""
    words = [word for word in text.split() if LETTERS.search(word)][:EMBEDDED_WORDS]
    if not words:
        return bytes(model.dimensions)
    vector = model.embed(" ".join(words))
    return bytes((vector * 127 / abs(vector).max()).round().astype("int8"))


def fill_vectors(config: Config) -> None:
    """Embed each page that has no vector. Runs may change the index meanwhile."""
    CALL.get().progress(0, 100, "Loading the model")
    fetch_model(config.model)
    model = load_model(config.model)
    sql = """SELECT id FROM pages
        WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE (page_id, model) = (id, ?))"""
    with holding_lock(config, ".vectors-lock"), connect_index(config) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        while waiting := [page_id for (page_id,) in db.execute(sql, [model.id])]:
            for done in range(0, len(waiting), PAGES_PER_VECTOR_STEP):
                CALL.get().progress(done, len(waiting), f"Vectors: {done}/{len(waiting)} pages")
                embed_pages(db, model, waiting[done : done + PAGES_PER_VECTOR_STEP])


def embed_pages(db: Index, model: Model, ids: list[int]) -> None:
    def stored_texts() -> dict[int, str]:
        sql = f"SELECT id FROM pages WHERE id IN ({', '.join(map(str, ids))})"
        return {page_id: text_of_page(db, page_id) for (page_id,) in db.execute(sql)}

    def embed(page_id: int) -> None:
        CALL.get().check()
        vectors[page_id] = page_vector(model, texts[page_id])

    texts, vectors = stored_texts(), dict[int, bytes]()
    run_on_threads(embed, list(texts), cores())
    with db:
        note_vector_change(db)
        for page_id, text in stored_texts().items():
            if text == texts.get(page_id):  # Else a run has given its id to another page.
                row = (page_id, model.id, vectors[page_id])
                db.execute("REPLACE INTO vectors VALUES (?, ?, ?)", row)


class VectorTable:
    """An index's vectors in memory, in the order of their pages' ids."""

    def __init__(self, db: Index, model: Model) -> None:
        import numpy

        self.version = (db.state("vectors"), model.id)
        ids, data = [], bytearray()
        sql = "SELECT page_id, vector FROM vectors WHERE model = ? ORDER BY page_id"
        for page_id, vector in db.execute(sql, [model.id]):
            ids.append(page_id)
            data += vector
        self.ids = numpy.array(ids, "int64")
        self.rows = numpy.frombuffer(data, "int8").reshape(len(ids), model.dimensions)
        squares = numpy.einsum("ij,ij->i", self.rows, self.rows, dtype="float32")
        self.lengths = numpy.sqrt(squares).clip(min=1)

    def similarities(self, vector: Any) -> Any:
        import numpy

        starts = range(0, len(self.rows), ROWS_PER_PRODUCT)
        blocks = (self.rows[start : start + ROWS_PER_PRODUCT].astype("float32") for start in starts)
        return (
            numpy.concatenate([numpy.einsum("ij,j->i", block, vector) for block in blocks])
            / self.lengths
        )


class VectorCache:
    """The last table that was loaded, which serves until the index's vectors change."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.table: VectorTable | None = None

    def load(self, db: Index, model: Model) -> VectorTable:
        with self.lock:
            if not self.table or self.table.version != (db.state("vectors"), model.id):
                self.table = VectorTable(db, model)
            return self.table


VECTOR_CACHE = VectorCache()


class Meaning:
    """How near each page is to a query."""

    def __init__(self, ids: Any, similarities: Any, is_complete: bool) -> None:
        self.ids, self.similarities, self.is_complete = ids, similarities, is_complete
        self.usual = float(similarities.mean())  # Stands in while a page has no vector.

    def similarity(self, page_id: int) -> float:
        index = self.ids.searchsorted(page_id)
        has_vector = index < len(self.ids) and self.ids[index] == page_id
        return float(self.similarities[index]) if has_vector else self.usual

    def nearest(
        self, scope: PageScope, boosts: Iterable[tuple[range, float]], weight: float
    ) -> list[int]:
        """The pages that meaning and their documents' names alone would put first."""
        import numpy

        worth = numpy.exp(weight * self.similarities)
        for pages, boost in boosts:
            worth[slice(*self.ids.searchsorted([pages.start, pages.stop]))] *= boost
        is_candidate = self.similarities >= MIN_SIMILARITY
        if scope.ids is not None:
            is_candidate &= numpy.isin(self.ids, list(scope.ids))
        order = (-worth[is_candidate]).argsort(kind="stable")[:NEAREST_PAGES]
        return list(self.ids[is_candidate][order].tolist())


def find_meaning(db: Index, query: KeywordQuery, naming: Naming) -> Meaning | None:
    """None while no page has a vector. Raises a ToolError if there is no model."""
    model = load_model(db.config.model)
    table, pages = VECTOR_CACHE.load(db, model), db.page_count
    if len(table.ids) < pages:
        next_step = "They are being made" if CALL.get().served else "`index` makes them"
        warn(
            f"Vectors are incomplete: {len(table.ids):,} of {pages:,} pages. {next_step}; "
            "until then the other pages are found by keyword only."
        )
    if not len(table.ids):
        return None
    # Names, dates and small words blur what is asked about, yet the whole says more than its terms.
    subject = " ".join(term for term in naming.subject if not re.search(r"\d\d", term))
    vector = (model.embed(query.text) + model.embed(subject or query.text)) / 2
    return Meaning(table.ids, table.similarities(vector), len(table.ids) == pages)

"""How near each page is to a query, by the vectors that the index holds."""

import math
import threading
from collections.abc import Iterable, Sequence
from typing import Any

from mcp_personal.core.calls import CALL, warn
from mcp_personal.library.meaning.model import Model, load_model
from mcp_personal.library.meaning.passages import best_passage_similarity
from mcp_personal.library.store.schema import Index

ROWS_PER_PRODUCT = 2_000  # So many vectors at a time are widened to floats.
CANDIDATE_PAGES = 300  # So many of the pages that are nearest as a whole get a closer look,
NEAREST_PAGES = 100  # and so many of those go on to be ranked.
BEST_PASSAGE_SHARE = 2 / 3  # Of a page's nearness. The rest is that of the whole page.
MIN_SIMILARITY = 0.3  # A page that has none of the words must be this near to be a result.


class VectorTable:
    """The vectors of whole pages in memory, in the order of their pages' ids."""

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

    def __init__(self, db: Index, model: Model, table: VectorTable, vector: Any) -> None:
        self.db, self.model, self.vector = db, model, vector
        self.ids, self.as_wholes = table.ids, table.similarities(vector)
        self.is_complete = len(self.ids) == db.page_count
        self.usual = float(self.as_wholes.mean())  # Stands in while a page has no vector.
        self.known: dict[int, float] = {}

    def similarity(self, page_id: int) -> float:
        if page_id not in self.known:
            self.known[page_id] = self.with_best_passage(page_id)
        return self.known[page_id]

    def with_best_passage(self, page_id: int) -> float:
        index = self.ids.searchsorted(page_id)
        if index == len(self.ids) or self.ids[index] != page_id:
            return self.usual
        whole = float(self.as_wholes[index])
        sql = "SELECT passages FROM vectors WHERE (page_id, model) = (?, ?)"
        if not (signs := self.db.scalar(sql, page_id, self.model.id)):
            return whole
        return whole + BEST_PASSAGE_SHARE * (best_passage_similarity(signs, self.vector) - whole)

    def nearest(
        self, in_scope: set[int] | None, boosts: Iterable[tuple[range, float]], weight: float
    ) -> list[int]:
        """The pages that meaning and their documents' names alone would put first."""
        import numpy

        head_starts = numpy.zeros(len(self.ids))
        for pages, boost in boosts:
            start, stop = self.ids.searchsorted([pages.start, pages.stop])
            head_starts[start:stop] = math.log(boost) / weight
        order = (-self.as_wholes - head_starts).argsort(kind="stable")
        if in_scope is not None:
            order = order[numpy.isin(self.ids[order], list(in_scope))]
        order = order[:CANDIDATE_PAGES]
        worth = {
            page_id: self.similarity(page_id) + head_start
            for page_id, head_start in zip(
                self.ids[order].tolist(), head_starts[order], strict=True
            )
            if self.similarity(page_id) >= MIN_SIMILARITY
        }
        return sorted(worth, key=worth.__getitem__, reverse=True)[:NEAREST_PAGES]


def find_meaning(db: Index, wordings: Sequence[str]) -> Meaning | None:
    """Nearness to the mean of a query's wordings.

    None while no page has a vector. Raises a ToolError if there is no model.
    """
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
    vector = sum(map(model.embed, wordings)) / len(wordings)
    return Meaning(db, model, table, vector)

"""How near each page is to a query, by the vectors that the index holds."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

from mcp_personal.core.calls import CALL, warn
from mcp_personal.library.meaning.model import Model, load_model
from mcp_personal.library.store.schema import Index

ROWS_PER_PRODUCT = 2_000  # So many vectors at a time are widened to floats.
NEAREST_PAGES = 100
MIN_SIMILARITY = 0.3  # A page that has none of the words must be this near to be a result.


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
        self, in_scope: set[int] | None, boosts: Iterable[tuple[range, float]], weight: float
    ) -> list[int]:
        """The pages that meaning and their documents' names alone would put first."""
        import numpy

        worth = numpy.exp(weight * self.similarities)
        for pages, boost in boosts:
            worth[slice(*self.ids.searchsorted([pages.start, pages.stop]))] *= boost
        is_candidate = self.similarities >= MIN_SIMILARITY
        if in_scope is not None:
            is_candidate &= numpy.isin(self.ids, list(in_scope))
        order = (-worth[is_candidate]).argsort(kind="stable")[:NEAREST_PAGES]
        return list(self.ids[is_candidate][order].tolist())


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
    return Meaning(table.ids, table.similarities(vector), len(table.ids) == pages)

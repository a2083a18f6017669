"""A fuzzy query on typeset text."""

from dataclasses import replace

from mcp_personal.core.text_repair import as_typed
from mcp_personal.search.fuzzy.query import FuzzyQuery, parse_fuzzy_query


def document_query(source: str) -> FuzzyQuery:
    return replace(parse_fuzzy_query(as_typed(source)), content_only=True)

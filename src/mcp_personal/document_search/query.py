"""A fuzzy query on typeset text."""

from dataclasses import replace

from mcp_personal.core.text_repair import as_typed
from mcp_personal.search.fuzzy.query import FuzzyQuery, TermGroup, parse_fuzzy_query

MICRO_SIGN, GREEK_MU = "\u00b5", "\u03bc"


def document_query(source: str) -> FuzzyQuery:
    query = parse_fuzzy_query(as_typed(source))
    return replace(query, groups=tuple(map(with_either_mu, query.groups)), content_only=True)


def with_either_mu(group: TermGroup) -> TermGroup:
    """Two characters look like the µ of µg, and nobody can see which one a document has."""
    respelled = [
        replace(term, text=term.text.replace(typed, other))
        for term in group
        for typed, other in ((MICRO_SIGN, GREEK_MU), (GREEK_MU, MICRO_SIGN))
        if typed in term.text and not term.negated
    ]
    return (*group, *respelled)

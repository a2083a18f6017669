"""The documents that a query names: by file or folder, by title or author, or by first page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mcp_personal.library.searching.keywords import KeywordQuery
from mcp_personal.library.searching.scope import PageScope
from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.name_tokens import YEAR, NameToken, name_tokens
from mcp_personal.library.text.tokens import phrase
from mcp_personal.words.stop_words import is_stop_word

# A name that is sure counts 1, and multiplies the weight of its document's pages by this.
NAME_BOOST = 8
MAX_NAME_SCORE = 20
COLUMN_CERTAINTY = {"cover": 0.2, "title": 0.4, "path": 1.0}
LESS_SURE = 0.5  # For a number, a word in lower case, an abbreviation, and any year but the last.
COMMON_SHARE = 0.1  # A word on this share of the other documents' pages is no name.
STANDS_FOR_TERM = 0.2  # From this certainty, a document's pages need not hold the word.
RIVAL_SHARE = 0.7  # A document that is named this well, beside the best, may be compared with it.
MAX_COMPARED = 4

Certainties = dict[range, float]  # By a document's page ids.


class Naming(NamedTuple):
    boosts: dict[range, float]
    best: list[range]  # The documents that are named most surely.
    subject: list[str]  # The query's terms, less those that name the best documents.
    compared: list[list[range]]  # If the query names rivals, as two years do: each one's documents.


def query_name_tokens(text: str) -> Iterator[NameToken]:
    for token in name_tokens(text, 3):
        words = text[token.start : token.end].split()
        if not is_stop_word(words[0]) or (len(words) > 1 and not is_stop_word(words[-1])):
            yield token
    for short_year in re.finditer(r"(?:\b[A-Z]{2} ?|['’])(\d\d)\b", text):  # FY22, '22
        yield NameToken(f"20{short_year[1]}", *short_year.span(1))


def find_names(db: Index, expression: str) -> Iterator[tuple[range, str]]:
    sql = "SELECT rowid, pages, path FROM document_names WHERE document_names MATCH ?"
    for first, pages, path in db.execute(sql, [expression]):
        yield range(first, first + pages), path


def documents_called(db: Index, token: str, typed: str) -> Certainties:
    """A word with a capital may also begin a file's name, as Pepsi does PEPSICO."""
    is_proper = typed[0].isupper() and token.isalpha() and len(token) > 2
    found = {}
    for column, certainty in COLUMN_CERTAINTY.items():
        if column != "cover" or not typed.islower():
            star = "*" if is_proper and column == "path" else ""
            for document, _ in find_names(db, f"{column}: {phrase(token)}{star}"):
                found[document] = certainty
    return found


def documents_abbreviated(db: Index, token: str) -> Certainties:
    """Those with a name that has these letters in order, as AMERICANEXPRESS has AMEX."""
    letters = re.compile(
        r"\b" + "".join(f"{a}[^ {b}]*+" for a, b in zip(token, token[1:] + " ", strict=True))
    )
    named = find_names(db, f"path: {phrase(token[0])}*")
    return {document: LESS_SURE for document, path in named if letters.search(path)}


def share_elsewhere(db: Index, words: str, documents: Certainties) -> float:
    """On what share of the other documents' pages some words stand, up to COMMON_SHARE."""
    named_pages = sum(map(len, documents))
    other_pages = db.page_count - named_pages
    matches = "FROM page_text WHERE page_text MATCH ?"
    at_least = db.scalar(f"SELECT count(*) {matches}", phrase(words)) - named_pages
    if not other_pages or at_least >= COMMON_SHARE * other_pages:
        return COMMON_SHARE
    pages = {page_id for (page_id,) in db.execute(f"SELECT rowid {matches}", [phrase(words)])}
    return min(COMMON_SHARE, len(pages.difference(*documents)) / other_pages)


def weigh_names(db: Index, text: str) -> Iterator[tuple[NameToken, Certainties]]:
    """Each token of a query that tells some documents from the rest, and how surely."""
    tokens = {token.text: token for token in reversed(list(query_name_tokens(text)))}
    has_proper_name = False
    for name, token in tokens.items():
        typed = text[token.start : token.end]
        if not (documents := documents_called(db, name, typed)):
            continue
        surest = max(documents.values())
        surest_documents = {pages: value for pages, value in documents.items() if value == surest}
        if sum(map(len, surest_documents)) == db.page_count:
            # It tells none apart, and may be a folder's name. It counts if nothing else has it.
            weight = 0.0 if PageScope(db).has(phrase(typed)) else LESS_SURE
        elif name.isalpha():
            weight = 1 - share_elsewhere(db, typed, surest_documents) / COMMON_SHARE
            weight *= LESS_SURE if typed.islower() else 1
            has_proper_name |= weight * surest > LESS_SURE
        else:
            weight = LESS_SURE
        if weight:
            yield token, {document: weight * value for document, value in documents.items()}
    if not has_proper_name:
        yield from weigh_abbreviations(db, text, list(tokens.values()))


def weigh_abbreviations(
    db: Index, text: str, tokens: list[NameToken]
) -> Iterator[tuple[NameToken, Certainties]]:
    """An abbreviation names a document only if no other document uses it."""
    for token in tokens:
        typed = text[token.start : token.end]
        is_abbreviation = re.fullmatch(r"[A-Z][A-Za-z&]{1,4}[A-Z]", typed)
        documents = documents_abbreviated(db, token.text) if is_abbreviation else {}
        if documents and not share_elsewhere(db, typed, documents):
            yield token, documents


def name_score(names: dict[NameToken, float]) -> float:
    """The sum of the certainties. Tokens that end together, as `Buy` and `Best Buy`, count once."""
    by_end: dict[int, float] = {}
    for token, certainty in names.items():
        by_end[token.end] = max(certainty, by_end.get(token.end, 0))
    return sum(by_end.values())


def favour_last_year(names: dict[NameToken, float], last_year: str) -> dict[NameToken, float]:
    """A document can speak of earlier years than its own, and hardly of later ones."""
    return {
        token: certainty * LESS_SURE if is_year(token) and token.text != last_year else certainty
        for token, certainty in names.items()
    }


def is_year(token: NameToken) -> bool:
    return bool(re.fullmatch(YEAR, token.text))


def are_rivals(names: dict[NameToken, float], best: dict[NameToken, float]) -> bool:
    """Whether two documents are named about equally well, each by a word that the other lacks."""
    ends, best_ends = {token.end for token in names}, {token.end for token in best}
    own = name_score({token: names[token] for token in names if token.end not in best_ends})
    lacked = name_score({token: best[token] for token in best if token.end not in ends})
    is_like_for_like = 0 < LESS_SURE * lacked <= own and LESS_SURE * own <= lacked
    return is_like_for_like and name_score(names) >= RIVAL_SHARE * name_score(best)


def compared_documents(
    named: dict[range, dict[NameToken, float]], best: range
) -> list[list[range]]:
    """The best document and its rivals, grouped by the words that name them. Empty without any."""
    groups: defaultdict[frozenset[NameToken], list[range]] = defaultdict(list)
    for document, names in sorted(named.items(), key=lambda item: -name_score(item[1])):
        is_sure = max(names.values()) >= STANDS_FOR_TERM / 2
        if is_sure and (names == named[best] or are_rivals(names, named[best])):
            groups[frozenset(names)].append(document)
    return list(groups.values())[:MAX_COMPARED] if len(groups) > 1 else []


def name_documents(scope: PageScope, query: KeywordQuery) -> Naming:
    named: defaultdict[range, dict[NameToken, float]] = defaultdict(dict)
    for token, documents in weigh_names(scope.db, query.text):
        for document, certainty in documents.items():
            if document.start in scope:
                named[document][token] = max(certainty, named[document].get(token, 0))
    last_year = max((t.text for t in query_name_tokens(query.text) if is_year(t)), default="")
    weighed = {document: favour_last_year(names, last_year) for document, names in named.items()}
    scores = {document: name_score(names) for document, names in weighed.items()}
    boosts = {pages: NAME_BOOST ** min(score, MAX_NAME_SCORE) for pages, score in scores.items()}
    if not scores or query.is_quoted:
        return Naming(boosts, [], query.terms, [])

    def sure_names(document: range) -> set[NameToken]:
        return {token for token, value in weighed[document].items() if value >= STANDS_FOR_TERM}

    first = max(scores, key=scores.__getitem__)
    compared = compared_documents(named, first)
    best = [pages for pages in scores if scores[pages] == scores[first] and sure_names(pages)]
    if not best:
        return Naming(boosts, [], query.terms, compared)
    if compared:
        best = [document for group in compared for document in group]
        used = set[NameToken]().union(*map(sure_names, best))
    else:
        used = set.intersection(*map(sure_names, best))
    subject = [term for term in query.terms if not is_covered(term, query.text, used)]
    return Naming(boosts, best, subject, compared)


def is_covered(term: str, text: str, names: set[NameToken]) -> bool:
    """Whether a term of the query is part of those names. The FY of FY2022 need not be."""
    covered = {place for name in names for place in range(name.start, name.end)}
    for found in re.finditer(rf"(?<![^\W_]){re.escape(term)}(?![^\W_])", text):
        left = "".join(text[i] for i in range(*found.span()) if i not in covered)
        if len(left) < len(term) and len(re.findall(r"[^\W_]", left)) <= 2:
            return True
    return False

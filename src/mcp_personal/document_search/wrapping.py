"""Finds a quoted phrase although a line's end, or a run of spaces, stands between its words."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_personal.core.calls import CALL
from mcp_personal.core.text_repair import one_line
from mcp_personal.document_search.corpus import Corpus, StoredPiece
from mcp_personal.document_search.extracts import OutlineEntry
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery, Term

ANCHORED_KINDS = ("prefix", "suffix", "equal")  # These speak of one line's start or end.
WORD_GAP = r"(?=\s)[^\S\n]*+\n?[^\S\n]*+"


def is_phrase(term: Term) -> bool:
    return " " in term.text.strip() and term.kind not in ANCHORED_KINDS


def phrase_pattern(term: Term, closeness: Closeness) -> re.Pattern[str]:
    """A regex for a phrase, in which a space stands for any spaces and at most one line's end."""
    letters = replace(term, text=one_line(term.text)).letters(closeness)
    parts = [WORD_GAP if forms.isspace() else f"[{re.escape(forms)}]" for forms in letters]
    return re.compile(f"({''.join(parts)})")


def likely_sections(
    corpus: Corpus, query: FuzzyQuery, closeness: Closeness
) -> list[tuple[StoredPiece, OutlineEntry]]:
    """The pages, slides and sections that may hold a query's most selective term."""

    def within_one_line(term: Term) -> Term:
        if not is_phrase(term):
            return term
        return replace(term, text=max(term.text.split(), key=len), kind="exact")

    found = {}
    for stored, line, _ in corpus.likely_lines(tuple(map(within_one_line, query.lead)), closeness):
        section = stored.extract.section_at(line)
        found[stored, section.line] = stored, section
    return list(found.values())


def wrapped_lines(corpus: Corpus, query: FuzzyQuery) -> Iterator[tuple[StoredPiece, int, str]]:
    """Where lines match a query only once they are joined: the piece, the first line, the text."""
    patterns = [phrase_pattern(term, "verbatim") for term in query.wanted if is_phrase(term)]
    test = query.text_test("", "verbatim")
    for stored, section in likely_sections(corpus, query, "verbatim") if patterns else []:
        CALL.get().check()
        text = corpus.read(stored, section.start, section.end).decode(errors="replace")
        spans = sorted(match.span() for pattern in patterns for match in pattern.finditer(text))
        line, counted_to, shown_line = section.line, 0, -1
        for start, end in spans:
            line += text.count("\n", counted_to, start)
            counted_to = start
            if line == shown_line:
                continue
            shown_line = line
            lines = text[text.rfind("\n", 0, start) + 1 : text.index("\n", end - 1)].split("\n")
            if test(lines[0]) is not None:
                continue  # It is found as a line.
            crosses_rows = len(lines) > 1 and is_table_row(stored, line, lines[0])
            joined = one_line(" ".join(lines))
            if not crosses_rows and test(joined) is not None:
                yield stored, line, joined


def is_table_row(stored: StoredPiece, line: int, text: str) -> bool:
    return " | " in text or "row" in stored.extract.place_at(line)

"""A fuzzy search's hits, as the matches of a reply."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from unicodedata import normalize

from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.search.file_lines import FileLines, OpenFiles, trim_line
from mcp_personal.search.files.traits import is_generated_file
from mcp_personal.search.fuzzy.query import FuzzyQuery, around_match
from mcp_personal.search.fuzzy.ranking import RankedHit
from mcp_personal.search.fuzzy.whole_files import file_match
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.rg_flags import MatchFormat

# A minified line holds almost any letters in order, and twenty such lines would fill a reply.
CHANCE_MATCH_CHARS = 200


def content_matches(
    scope: SearchScope,
    query: FuzzyQuery,
    hits: Iterable[RankedHit],
    form: MatchFormat,
    offset: int,
) -> Iterator[Result]:
    """The matches from `offset` on."""
    if form.per_file == "count":
        return islice(file_counts(scope, hits), offset, None)
    if form.per_file == "name":
        return islice(file_names(scope, hits), offset, None)
    return line_matches(scope, query, islice(hits, offset, None), form)


def file_names(scope: SearchScope, hits: Iterable[RankedHit]) -> Iterator[Result]:
    seen = set()
    for hit, label in hits:
        if hit.path not in seen:
            seen.add(hit.path)
            yield {"file": scope.absolute(hit.path), **label_field(label)}


def file_counts(scope: SearchScope, hits: Iterable[RankedHit]) -> Iterator[Result]:
    """The largest count first, but files with only fuzzy hits after the rest."""
    counts: Counter[str] = Counter()
    close = set()
    for hit, label in hits:
        counts[hit.path] += 1
        if label != "fuzzy":
            close.add(hit.path)
    for path in sorted(counts, key=lambda path: (path not in close, -counts[path])):
        label_of_file = label_field(None if path in close else "fuzzy")
        yield {"file": scope.absolute(path), "count": counts[path], **label_of_file}


def label_field(label: str | None) -> Result:
    return {label: True} if label else {}


def line_matches(
    scope: SearchScope, query: FuzzyQuery, hits: Iterable[RankedHit], form: MatchFormat
) -> Iterator[Result]:
    with closing(OpenFiles()) as files:
        for hit, label in hits:
            file = scope.absolute(hit.path)
            match: Result
            if hit.line:
                text = trim_line(hit.text)
                if label == "fuzzy" and is_generated_file(file):
                    text = around_match(text, query, CHANCE_MATCH_CHARS)
                match = {"file": file, "line": hit.line, "content": text}
            else:  # The hit is a whole file.
                match = file_match(file, query)
            if form.column or form.context:
                match |= format_fields(files.lines_of(file), match["line"], query, form)
            yield match | label_field(label)


def format_fields(lines: FileLines, line: int, query: FuzzyQuery, form: MatchFormat) -> Result:
    """The fields of a match that need the file to be read again, such as its context lines."""
    fields: Result = {}
    if form.column:
        text = normalize("NFC", "".join(lines.pieces(line)))
        spans = query.spans(text) or [(0, 0)]
        fields["column"] = spans[0][0] + 1
        if form.only_matching:
            fields["content"] = window(text[spans[0][0] : max(end for _, end in spans)])
    if form.context:
        before, after = form.context
        fields["before"] = lines.each(line - before, line - 1)
        fields["after"] = lines.each(line + 1, line + after)
    return fields

"""Regex and keyword search.

rg first counts the matches of each file, which gives the totals and the files of a page. It then
tells only where those matches are. Their text comes from the file, so that a long line, or one with
a million matches, costs no more than a short one.
"""

import json
import os
import re
from base64 import b64decode
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.search.file_lines import FileLines, OpenFiles
from mcp_personal.search.fuzzy.query import CaseRule
from mcp_personal.search.late_nul import checks_for_nuls, counts_by_file, warn_of_late_nuls
from mcp_personal.search.programs.flags import check_length
from mcp_personal.search.programs.patterns import CLASS_OR_ESCAPE, escape_regex, spellings
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.readings import IGNORING_CASE, Reading
from mcp_personal.system.processes import split_records

MAX_MULTILINE_MATCHES = 200_000  # In one file, since rg holds them all at once.
MAX_PATH_JSON_BYTES = 30_000
FIRST_BATCH_LINES = 60  # A default page, and a little more.
RG_CASE_FLAGS = {"smart": "--smart-case", "ignore": "--ignore-case", "respect": "--case-sensitive"}
# Added to a regex, these consume the rest of the line, so that rg looks for no more matches in it.
REST_OF_LINE = "(?-u:.)*"
REST_OF_LONG_LINE = "(?:(?-u:.){1000,})?"
MEANT_TO_SPAN_LINES = r"\[\\s\\S\]|\[\\S\\s\]|\[\\w\\W\]|\[\\d\\D\]|\(\?[a-z]*s[a-z]*[:)]"
# No string in JSON can hold these, since its quotes are escaped.
RG_JSON_PARTS = (
    rb'"begin","data":\{"path":(?P<path>.*)\}\}\r?\n'
    rb'|"absolute_offset":(?P<block>\d+),'
    rb'|"start":(?P<start>\d+),"end":(?P<end>\d+)\}'
)


class RegexQuery(NamedTuple):
    regexes: Sequence[str]  # One for each way to spell its accents.
    case: CaseRule
    multiline: bool

    def arguments(self) -> list[str]:
        arguments = [RG_CASE_FLAGS[self.case], "--crlf"]
        return [*arguments, "--multiline"] if self.multiline else arguments

    def ending_with(self, ending: str) -> list[str]:
        return [f"(?:{regex}){ending}" for regex in self.regexes]

    def files_with_match(self, scope: SearchScope) -> Iterator[str]:
        regexes = self.ending_with(REST_OF_LONG_LINE) if self.multiline else self.regexes
        return scope.files_with(regexes, *self.arguments())


class MatchPlace(NamedTuple):
    file: str
    line: int
    end_line: int
    column: int  # In bytes, from 0.


def parse_regex(source: str, literal: bool, case: CaseRule, multiline: bool) -> RegexQuery:
    if not source or (re.search("[\r\n]", source) and not multiline):
        raise ToolError(
            "Give one line of text to look for. For a match that spans lines, use search_content "
            "with multiline=true."
        )
    if not (literal or multiline) and re.search(MEANT_TO_SPAN_LINES, source):
        warn("Each line was searched alone. To let a match span lines, set multiline=true.")
    texts = spellings(check_length("The query", source), literal)
    regexes = [escape_regex(text) if literal else text for text in texts]
    if multiline:
        regexes = [with_any_line_end(regex) for regex in regexes]
    return RegexQuery(regexes, case, multiline)


def regex_readings(
    source: str, literal: bool, case: CaseRule, multiline: bool
) -> Iterator[Reading]:
    """What a query that matches nothing may have meant."""

    def reading(text: str, as_text: bool, rule: CaseRule, advice: str) -> Reading:
        return Reading(parse_regex(text, as_text, rule, multiline).files_with_match, advice)

    if not literal and re.search(r"[][()*+?{$^\\]", source):
        yield reading(source, True, case, "only if the query is plain text. Set literal=true.")
    if literal and re.search(r"\\|\.[*+]|\|", source):
        yield reading(source, False, case, "only if the query is a regex. Set literal=false.")
    if not literal and r"\|" in source:
        advice = r"only if | has no backslash. Unlike grep, ripgrep takes \| for the character."
        yield reading(source.replace(r"\|", "|"), False, case, advice)
    if case == "smart" and source != source.lower():
        yield reading(source, literal, "ignore", IGNORING_CASE)


def with_any_line_end(regex: str) -> str:
    r"""Let `\n` stand for CRLF too, but for in a class."""

    def widen(token: re.Match[str]) -> str:
        return r"(?:\r?\n)" if token[0] == r"\n" else token[0]

    one_line = re.sub(r"\r\n?|\n", r"\\n", regex)
    return re.sub(CLASS_OR_ESCAPE, widen, one_line)


def counts_in_path_order(
    scope: SearchScope, query: RegexQuery, every: bool, in_parts: bool
) -> Iterator[tuple[str, int]]:
    """The files that match, each with its count. `in_parts` suits a reader that may stop early."""
    regexes = query.regexes
    if query.multiline:
        regexes = query.ending_with(REST_OF_LONG_LINE)
    flags = ["--count-matches" if every else "--count", *query.arguments()]
    if scope.named:
        flags.append("--text")
    if looks_for_nuls := checks_for_nuls(scope):
        flags.append("--include-zero")
    start = ""
    for part, next_path in scope.parts(regexes) if in_parts else [(scope, None)]:
        try:
            counted = counts_by_file(part, regexes, *flags)
        except ToolError as error:
            raise ToolError(with_regex_advice(str(error))) from None
        if looks_for_nuls:
            warn_of_late_nuls(part, regexes, counted, query.files_with_match)
        for path in sorted(path for path, count in counted.items() if count != "0"):
            # A part may have files from before its start, and from after its end.
            if start <= path and (next_path is None or path < next_path) and scope.accepts(path):
                yield path, int(counted[path])
        start = next_path or ""


def count_matches(scope: SearchScope, query: RegexQuery, every: bool = False) -> dict[str, int]:
    """Count each file's matching lines, or with `every` its single matches, in path order."""
    return dict(counts_in_path_order(scope, query, every, in_parts=False))


def count_for_page(
    scope: SearchScope, query: RegexQuery, page_end: int, lists_files: bool
) -> tuple[dict[str, int], bool]:
    """The counts as far as the first file that lies past a page, and whether there was one.

    A `page_end` of 0 counts all files.
    """
    counts, listed = {}, 0
    for path, count in counts_in_path_order(scope, query, query.multiline, bool(page_end)):
        counts[path] = count
        if query.multiline and count > MAX_MULTILINE_MATCHES and not lists_files:
            continue  # None of its matches is listed.
        if 0 < page_end <= listed:
            return counts, True
        # Of a file's multiline matches, only the first is sure to be listed.
        listed += 1 if lists_files or query.multiline else count
    return counts, False


def with_regex_advice(message: str) -> str:
    cause = message.partition("\n\nConsider")[0]  # rg names flags that are not offered.
    cause = cause.replace(REST_OF_LONG_LINE, "")
    if "is not allowed in a regex" in cause and "\\n" in cause:
        return f"{cause}. To let a match span lines, set multiline=true."
    return f"{cause}\nFix the regex, or set literal=true." if "regex" in cause else cause


def line_places(
    scope: SearchScope, query: RegexQuery, counts: dict[str, int], skip: int
) -> Iterator[MatchPlace]:
    """The matching lines after the first `skip`. Few files are read beyond those that are taken."""
    paths, starts = list(counts), [0, *accumulate(counts.values())]
    first, wanted = bisect_right(starts, skip) - 1, FIRST_BATCH_LINES
    while first < len(paths):
        end = min(len(paths), bisect_right(starts, skip + wanted))
        yield from places_in_files(scope.only(paths[first:end]), query, skip - starts[first])
        first, skip, wanted = end, starts[end], 10 * wanted


def places_in_files(scope: SearchScope, query: RegexQuery, skip: int) -> Iterator[MatchPlace]:
    flags = ["--line-number", "--column", "--max-columns=1", "--threads=1", "--text"]
    output = scope.search(query.ending_with(REST_OF_LINE), *flags, *query.arguments())
    # A NUL ends each path, so a record has one match's place, and then the next one's path.
    records = split_records(chain([b"\n"], output, [b"\0"]))
    for previous, record in pairwise(islice(records, skip, None)):
        if place := re.match(r"(\d+):(?:(\d+):)?", record):
            file = scope.absolute(previous.partition("\n")[2][2:])
            yield MatchPlace(file, int(place[1]), int(place[1]), int(place[2] or 1) - 1)


def json_parts(chunks: Iterable[bytes]) -> Iterator[re.Match[bytes]]:
    """The paths and offsets in rg's JSON. A whole message may be larger than the file."""
    rest = b""
    for chunk in chunks:
        text, done = rest + chunk, 0
        for part in re.finditer(RG_JSON_PARTS, text):
            done = part.end()
            yield part
        rest = text[done:][-MAX_PATH_JSON_BYTES:]


def multiline_places(
    scope: SearchScope, query: RegexQuery, counts: dict[str, int], files: OpenFiles
) -> Iterator[MatchPlace]:
    """Where each match is. A match within the lines of the previous one is left out."""
    crowded = {path for path, count in counts.items() if count > MAX_MULTILINE_MATCHES}
    for path in sorted(crowded):
        warn(
            f"Skipped {scope.absolute(path)}: it has over {MAX_MULTILINE_MATCHES:,} matches. "
            "Narrow the regex, or search without multiline."
        )
    rest = scope.only([path for path in counts if path not in crowded])
    flags = ["--json", "--threads=1", "--text", *query.arguments()]
    file, block, last_line = "", 0, 0
    for part in json_parts(rest.search(query.ending_with(REST_OF_LONG_LINE), *flags)):
        if part["path"]:
            name = json.loads(part["path"])
            path = name.get("text") or os.fsdecode(b64decode(name["bytes"]))
            file, last_line = scope.absolute(path[2:]), 0
        elif part["block"]:
            block = int(part["block"])
        else:
            lines = files.lines_of(file)
            start, end = block + int(part["start"]), block + int(part["end"])
            if (end_line := lines.line_at(max(start, end - 1))) > last_line:
                line, last_line = lines.line_at(start), end_line
                yield MatchPlace(file, line, end_line, start - lines.start_of(line))


def regex_matches(
    scope: SearchScope, query: RegexQuery, counts: dict[str, int], context: int, offset: int
) -> Iterator[Result]:
    """The matches from `offset` on. A line near two of them is context of the earlier one."""
    with closing(OpenFiles()) as files:
        skip = max(0, offset - 1)  # The last match of the page before has shown some lines.
        places: Iterator[MatchPlace]
        if query.multiline:
            places = islice(multiline_places(scope, query, counts, files), skip, None)
        else:
            places = line_places(scope, query, counts, skip)
        nowhere = MatchPlace("", 0, 0, 0)
        previous = next(places, nowhere) if offset else nowhere
        for place, following in pairwise(chain(places, [nowhere])):
            first, last = place.line - context, place.end_line + context
            if previous.file == place.file:
                first = max(first, previous.end_line + context + 1)
            if following.file == place.file:
                last = min(last, following.line - 1)
            previous, lines = place, files.lines_of(place.file)
            yield {
                "file": place.file,
                "line": place.line,
                **({"end_line": place.end_line} if query.multiline else {}),
                "content": lines.shown(place.line, place.end_line, place.column),
                "before": lines.each(first, place.line - 1),
                "after": lines.each(place.end_line + 1, last),
            }


def keyword_matches(
    scope: SearchScope, query: RegexQuery, counts: dict[str, int], offset: int
) -> Iterator[Result]:
    """The lines of one file that hold a plain text, each with how often it does."""
    regex = "|".join(query.regexes)
    if query.case == "ignore":
        # Python, unlike rg, takes the Turkish dotted and dotless i for the plain one.
        regex = re.sub("[\u0130\u0131]", r"(?-i:\g<0>)", re.sub("[iI]", "(?-i:[iI])", regex))
    keyword = re.compile(regex, re.IGNORECASE if query.case == "ignore" else 0)
    for path in counts:
        with closing(FileLines(scope.absolute(path))) as lines:
            for _, line, _, column in line_places(scope, query, counts, offset):
                count = count_in_pieces(keyword, lines.pieces(line))
                yield {"line": line, "content": lines.shown(line, line, column), "count": count}


def count_in_pieces(keyword: re.Pattern[str], pieces: Iterable[str]) -> int:
    count, rest = 0, ""
    for piece in pieces:
        parts = keyword.split(rest + piece)
        count += len(parts) - 1
        rest = parts[-1][-len(keyword.pattern) :]  # A match may begin here and end in the next.
    return count

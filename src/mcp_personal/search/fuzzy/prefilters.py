"""Passing over the files and lines that cannot match a query, so that Python tests few."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, repeat
from unicodedata import normalize

from mcp_personal.search.fuzzy.query import CLOSE_FITS, Closeness, FuzzyQuery, Term, TermGroup
from mcp_personal.search.programs.patterns import escape_regex
from mcp_personal.search.programs.rg import FIRST_PART_FILES, SearchScope
from mcp_personal.search.warm.file_lists import CandidateFiles
from mcp_personal.search.warm.literals import NON_ASCII_REGEX
from mcp_personal.system.processes import program_output

MAX_PREFILTER_CHARS = 40  # rg gets only so much of a term. More would slow it down.
MAX_FILTERING_GROUPS = 4  # More rule out next to nothing.
MIN_SIEVED_BYTES = 100_000  # Python tests less in the time that rg takes to start.
MIN_TAIL_CHARS = 6  # Too many lines hold fewer letters in order.
RARER_LETTERS = "ufmphgbxvywkqzj"  # In code and English, with the rarest last.
RG_OMITTED = "[Omitted long matching line]"
RG_EDGES = {
    "boundary": (r"(?:^|(?-u:[^a-zA-Z0-9]))", r"(?:$|(?-u:[^a-zA-Z0-9]))"),
    "word": (r"(?:^|(?-u:\W))", r"(?:$|(?-u:\W))"),
    "prefix": (r"^\s*", ""),
    "suffix": ("", r"\p{M}*\s*$"),
    "equal": (r"^\s*", r"\p{M}*\s*$"),
}


def prefilter_regexes(group: TermGroup, fit: Closeness) -> list[str]:
    """rg regexes that pass every line in which a term of `group` could match."""

    def escape(text: str) -> str:
        return "".join(rf"\x{{{ord(char):x}}}" for char in text)

    def one_of(letters: str) -> str:
        # The text may have its accents decomposed. After a plain letter, the gap takes them.
        forms = {normalize("NFD", c) for c in letters if not letters[0].isascii()} - set(letters)
        return f"(?:{'|'.join([f'[{escape(letters)}]', *map(escape, sorted(forms))])})"

    def gaps(term: Term) -> Iterable[str]:
        if fit == "verbatim":
            return repeat("")
        if fit == "joined":
            return term.joining_gaps()
        return repeat("(?-u:.)*" if term.kind == "fuzzy" else f"{NON_ASCII_REGEX}*")

    def regex(term: Term) -> str:
        first, *rest = map(one_of, term.letters(fit)[:MAX_PREFILTER_CHARS])
        body = first + "".join(chain.from_iterable(zip(gaps(term), rest, strict=False)))
        before, after = RG_EDGES.get(term.kind, ("", ""))
        return before + body + (after if len(term.text) <= MAX_PREFILTER_CHARS else "")

    return [regex(term) for term in group] or [""]


def ascii_fuzzy_regex(term: Term) -> str:
    """A prefilter for a fuzzy term in ASCII files, with which rg reads over twice as fast.

    It starts at a rare letter, to which rg can skip if no accented form may stand for it.
    """
    starts = range(max(1, len(term.text) - MIN_TAIL_CHARS + 1))
    start = max(starts, key=lambda at: RARER_LETTERS.find(term.text[at].lower()))
    tail = term.letters("verbatim")[start : start + MAX_PREFILTER_CHARS]
    classes = ("".join(rf"\x{ord(char):02x}" for char in forms) for forms in tail)
    return f"(?-u:[{'].*['.join(classes)}])"


def sieved(records: bytes, groups: Sequence[TermGroup], fit: Closeness) -> bytes:
    """rg's `path NUL number:text` lines, less those in which a group of terms cannot match."""

    def anywhere(term: Term) -> Term:
        """An anchor would not hold in a record, and no colon follows its path."""
        kind = term.kind if term.kind == "fuzzy" else "exact"
        return replace(term, kind=kind, text=term.text.rstrip(":"))

    if records.count(b"\n") != records.count(b"\0"):  # A path has a line break.
        return records
    for group in groups[:MAX_FILTERING_GROUPS]:
        terms = tuple(map(anywhere, group))
        if len(records) >= MIN_SIEVED_BYTES and all(term.text for term in terms):
            regexes = prefilter_regexes(terms, fit)
            if RG_OMITTED.encode() in records:
                regexes.append(escape_regex(RG_OMITTED))
            args = ["--no-config", "--text", *(f"--regexp={regex}" for regex in regexes), "-"]
            records = b"".join(program_output("rg", args, feed=records))
    return records


def narrowed(scope: SearchScope, query: FuzzyQuery, fit: Closeness) -> SearchScope:
    """The scope, less the files of which an index knows that they lack one of several terms."""
    if fit not in CLOSE_FITS or len(query.needed) < 2:
        return scope
    chosen = scope.candidates(prefilter_regexes(query.lead, fit))
    for group in query.needed[1:MAX_FILTERING_GROUPS]:
        if not chosen or len(chosen.named) <= FIRST_PART_FILES:
            break
        if holding := scope.candidates(prefilter_regexes(group, fit)):
            in_text = {*holding.named, *holding.unsure}
            named = [
                path
                for path in chosen.named
                if path in in_text or any(query.on_path(term, path, fit) for term in group)
            ]
            chosen = CandidateFiles(named, chosen.unsure)
    return replace(scope, chosen=chosen)

"""fzf's query syntax, parsed and matched in Python exactly as fzf would."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Literal
from unicodedata import normalize

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import MAX_FIELD_CHARS
from mcp_personal.core.text_files import window
from mcp_personal.core.text_repair import compose_accents
from mcp_personal.search.programs.flags import check_length
from mcp_personal.search.programs.fzf import accent_table, has_word_boundaries
from mcp_personal.system.installer import require_program

TermKind = Literal["fuzzy", "exact", "boundary", "word", "prefix", "suffix", "equal"]
CaseRule = Literal["smart", "ignore", "respect"]
# How closely a term must fit: as typed; run together, as `mutexlock` is for `mutex_lock`; with
# short gaps and any accents; or as fzf allows. Each takes in those before it.
Closeness = Literal["verbatim", "joined", "near", "fuzzy"]
CLOSENESS_LEVELS: tuple[Closeness, ...] = ("verbatim", "joined", "near", "fuzzy")
CLOSE_FITS = ("verbatim", "joined")
WORD_SEPARATORS = "-_. "

# A quoted phrase, or else a run of anything but unescaped space.
QUERY_TOKEN = re.compile(r"!?'(?:[^']|(?<=\w)'(?=\w))+'(?!\S)|(?:\\ |\S)+")
REGEX_LIKE = re.compile(r"\.[*+]|\\[wdsb.(]|\[\^?\w-\w|\w\|\w|^\*+[./]|\*\.\w+$")
ODD_CAPITALS = "\u0130\u1e9e\u03f4\u2126\u212a\u212b"  # No letter's upper() gives these.
FZF_SYNTAX = {"boundary": "'{}'", "prefix": "^{}", "suffix": "{}$", "equal": "^{}$"}


@dataclass(frozen=True)
class Term:
    """One word of a query. It matches in Python exactly what it would match in fzf."""

    text: str
    kind: TermKind
    negated: bool = False
    cased: bool = False
    folds: bool = True

    def syntax(self) -> str:
        text = self.text.replace(" ", r"\ ")
        if self.kind in FZF_SYNTAX:
            text = FZF_SYNTAX[self.kind].format(text)
        elif self.negated and self.kind == "fuzzy":
            text = f"'{text}$"  # A quote makes a negated term fuzzy. fzf drops the `$` after one.
        elif not self.negated and self.kind != "fuzzy":
            text = f"'{text}$"
        return f"!{text}" if self.negated else text

    def letters(self, fit: Closeness) -> list[str]:
        """For each character of the term, the characters that may stand for it."""
        text = self.text if self.cased else lower_like_fzf(self.text)
        folds = self.folds and fit not in CLOSE_FITS
        accents = accent_table(require_program("fzf")) if folds else {}
        if set(lower_like_fzf(text)) & set("".join(accents.values())):
            accents = {}  # An accent in the term makes accents count.
        forms = [char + accents.get(char, "") for char in text]
        if self.cased:
            return forms
        odd = "" if fit in CLOSE_FITS else ODD_CAPITALS
        return [f + "".join(c for c in f.upper() + odd if lower_like_fzf(c) in f) for f in forms]

    def joining_gaps(self) -> list[str]:
        """A regex for what may stand before each later character, if the term is run together."""
        gaps = []
        for pair in pairwise(self.text):
            joins = self.kind == "fuzzy" and not set(pair) & set(WORD_SEPARATORS)
            gaps.append(f"[{WORD_SEPARATORS}]*" if joins else "")
        return gaps

    def compile(self, fit: Closeness) -> re.Pattern[str]:
        """A regex that never backtracks, with the matched part as group 1."""
        first, *rest = map(re.escape, self.letters(fit))
        if self.kind == "fuzzy" and fit == "fuzzy":
            body = "".join(f"[^{letters}]*+[{letters}]" for letters in rest)
            return re.compile(rf"\A[^{first}]*+([{first}]{body})")
        if fit == "joined":
            gaps = [f"{gap}+" if gap else "" for gap in self.joining_gaps()]
        elif fit == "near" and self.kind == "fuzzy":
            gaps = [rf"[^{letters}\n]{{0,8}}+" for letters in rest]
        else:
            gaps = [""] * len(rest)
        body = "".join(f"{gap}[{letters}]" for gap, letters in zip(gaps, rest, strict=True))
        start = r"\A" if self.text[0].isspace() else r"\A\s*+"
        end = r"\Z" if self.text[-1].isspace() else r"\s*+\Z"
        before, after = {
            "boundary": (r"(?<![^\W_])", r"(?![^\W_])"),
            "word": (r"(?<!\w)", r"(?!\w)"),
            "prefix": (start, ""),
            "suffix": ("", end),
            "equal": (start, end),
        }.get(self.kind, ("", ""))
        return re.compile(f"{before}([{first}]{body}){after}")

    @cached_property
    def finder(self) -> Callable[[Closeness], Callable[[str], re.Match[str] | None]]:
        """The search function for a fit. What a term excludes does not depend on the fit."""
        return cache(lambda fit: self.compile("fuzzy" if self.negated else fit).search)


TermGroup = tuple[Term, ...]  # Terms joined by `|`.
TextTest = Callable[[str], int | None]


@dataclass(frozen=True)
class FuzzyQuery:
    groups: tuple[TermGroup, ...]
    case: CaseRule = "smart"
    content_only: bool = False
    inverted: bool = False
    fzf_flags: Sequence[str] = ()
    last_first: bool = False  # Among equals.

    @cached_property
    def needed(self) -> list[TermGroup]:
        """The groups of terms that must occur in a match, with the most selective first."""
        groups = [g for g in self.groups if not self.inverted and not any(t.negated for t in g)]
        return sorted(groups, key=lambda group: -min(len(term.text) for term in group))

    @property
    def lead(self) -> TermGroup:
        """The group that rg looks for. With none, every line is tried."""
        return self.needed[0] if self.needed else ()

    @cached_property
    def wanted(self) -> list[Term]:
        return [t for group in self.groups for t in group if not (t.negated or self.inverted)]

    @cached_property
    def as_substrings(self) -> "FuzzyQuery":
        """The same query, in which no wanted term may have gaps."""

        def without_gaps(term: Term) -> Term:
            is_loose = term.kind == "fuzzy" and not term.negated
            return replace(term, kind="exact") if is_loose else term

        return replace(self, groups=tuple(tuple(map(without_gaps, g)) for g in self.groups))

    def lone_word(self) -> str | None:
        """The text of a query that is one term with no anchor."""
        if len(self.wanted) == 1 and self.wanted[0].kind not in ("prefix", "suffix", "equal"):
            return self.wanted[0].text
        return None

    def fits(self, *fits: Closeness) -> Sequence[Closeness]:
        """Keep only the passes that can find matches which an earlier pass did not."""
        if not self.wanted:
            return ["fuzzy"]
        if any(term.kind == "fuzzy" and len(term.text) > 1 for term in self.wanted):
            return fits
        return [fit for fit in fits if fit not in ("joined", "near")]

    def on_path(self, term: Term, path: str, fit: Closeness) -> bool:
        """A path matches as it is, and with the colon that ends it in `path:line`."""
        if self.content_only:
            return False
        find, path = term.finder(fit), normalize("NFC", path)
        return bool(find(f"{path}:") or (term.kind in ("suffix", "equal") and find(path)))

    def rules_out(self, path: str) -> bool:
        """Whether negated terms exclude everything in `path`."""
        return any(
            all(t.negated and self.on_path(t, path, "fuzzy") for t in g) for g in self.groups
        )

    def text_test(self, path: str, fit: Closeness) -> TextTest:
        """Make a test for lines of the file `path`.

        The test returns None if a line does not match. Otherwise it returns how many groups of
        terms matched only the path.
        """
        checks = []
        for group in self.groups:
            in_path = [term for term in group if self.on_path(term, path, fit)]
            tests = [(t.finder(fit), t.negated) for t in group if not (t.negated and t in in_path)]
            checks.append((tests, not all(term.negated for term in in_path)))

        def groups_met_by_path(text: str) -> int | None:
            by_path = 0
            for tests, path_serves in checks:
                for find, negated in tests:
                    if find(text) is None if negated else find(text):
                        break
                else:
                    if not path_serves:
                        return None
                    by_path += 1
            return by_path

        if self.inverted:
            return lambda text: 0 if groups_met_by_path(text) is None else None
        return groups_met_by_path

    def spans(
        self, text: str, fits: Sequence[Closeness] = CLOSENESS_LEVELS
    ) -> list[tuple[int, int]]:
        """Where the terms stand in `text`, each at its closest fit."""
        found = (next(filter(None, (t.finder(f)(text) for f in fits)), None) for t in self.wanted)
        return sorted(match.span(1) for match in found if match)


def around_match(line: str, query: FuzzyQuery, size: int = MAX_FIELD_CHARS) -> str:
    """A line, or if it is too long, a window on its first term."""
    if len(line) <= size:
        return line
    line = normalize("NFC", line)
    start, end = next(iter(spans := query.spans(line)), (0, 0))
    last = max((end for _, end in spans), default=0)
    return window(line, start, last if last - start < size - 6 else end, size)


def lower_like_fzf(text: str) -> str:
    """Lower case as fzf has it: one character for one, whatever stands beside it."""
    return "".join(char.lower()[0] for char in text)


def parse_term(token: str, plain: TermKind) -> tuple[str, TermKind, bool]:
    """A token's text and kind, and whether it is negated, by fzf's rules and with phrases."""
    negated, text = token[0] == "!", token.removeprefix("!").replace("\\ ", " ")
    exact: TermKind = "exact" if plain == "fuzzy" else plain
    if token in ("!=", "!=="):  # Pasted code, which does not mean "without =".
        return token, exact, False
    kind = exact if negated else plain
    if text != "$" and text.endswith("$"):
        kind, text = "suffix", text[:-1]
    if len(text) > 2 and text[0] == text[-1] == "'":
        kind, text = exact if " " in text or plain == "word" else "boundary", text[1:-1]
    elif text.startswith("'"):
        kind, text = plain if negated else exact, text[1:]
    elif text.startswith("^"):
        kind, text = "equal" if kind == "suffix" else "prefix", text[1:]
    if kind == "boundary" and not has_word_boundaries(require_program("fzf")):
        warn(f"{token} matched as a substring: word boundaries need fzf 0.55 or later.")
        kind = "exact"
    return text, kind, negated


def parse_fuzzy_query(
    source: str, plain: TermKind = "fuzzy", case: CaseRule = "smart", folds: bool = True
) -> FuzzyQuery:
    """Parse fzf's extended syntax. `plain` is the kind of a term that has no operator."""
    source = " ".join(compose_accents(check_length("The query", source)).splitlines())
    whole = plain == "equal"
    groups: list[list[Term]] = []
    joins_group = is_bar = False
    for token in [source.strip()] if whole else QUERY_TOKEN.findall(source):
        is_bar = token == "|" and bool(groups) and not is_bar
        text, kind, negated = (token, plain, False) if whole else parse_term(token, plain)
        if is_bar:
            joins_group = True
        elif text:
            cased = case == "respect" or (case == "smart" and text != lower_like_fzf(text))
            if not joins_group:
                groups.append([])
            groups[-1].append(Term(text, kind, negated, cased, folds))
            joins_group = False
    if any(t.kind == "fuzzy" and REGEX_LIKE.search(t.text) for group in groups for t in group):
        warn(
            f"A filter is no regex or glob, so it was taken as text. Try: {regex_as_query(source)}"
        )
    if re.fullmatch(r'"[^"]+"', source.strip()):
        warn("Double quotes were matched as text. Put an exact phrase in single quotes.")
    return FuzzyQuery(tuple(map(tuple, groups)), case)


def case_rule(case_sensitive: bool, ignore_case: bool, default: CaseRule = "smart") -> CaseRule:
    if case_sensitive and ignore_case:
        raise ToolError("case_sensitive and ignore_case contradict each other. Set only one.")
    if case_sensitive:
        return "respect"
    return "ignore" if ignore_case else default


def plain_query(source: str, case: CaseRule, exact: bool) -> FuzzyQuery:
    return parse_fuzzy_query(source, "exact" if exact else "fuzzy", case)


def regex_as_query(regex: str) -> str:
    """The nearest fzf query to a regex or glob."""
    text = re.sub(r"\*(\.\w+)(?!\S)", r" \1$", regex)
    text = re.sub(r"(?:\\[wdsbWDS]|\[[^]]*\])[*+?]?|\.[*+]\??|\*+/?|(?<!\\)[()]", " ", text)
    words = text.replace("\\", "").replace("|", " | ").split()
    return " ".join(word for word in words if word not in ("^", "$"))

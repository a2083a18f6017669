"""One search of documents, from the caller's arguments to a page of matches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.file_kinds import endings_in
from mcp_personal.core.text import Result
from mcp_personal.document_search.corpus import Corpus
from mcp_personal.document_search.extracts import INNER_KEY
from mcp_personal.document_search.files import is_document, readable_documents
from mcp_personal.document_search.gathering import gathered_text
from mcp_personal.document_search.matches import LineSearch
from mcp_personal.document_search.sections import section_matches
from mcp_personal.documents.excerpts import run_reader
from mcp_personal.documents.formats import check_member_exists, is_picture
from mcp_personal.documents.ocr import OCR_CAUTION
from mcp_personal.search.fuzzy.query import FuzzyQuery
from mcp_personal.search.hints import (
    looking_for_hints,
    match_page,
    parameter_advice,
)
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import Walk, sorted_paths
from mcp_personal.search.skipped import SkippedFiles

MAX_NEARBY = 5

MatchScope = Literal["line", "page"]


class FoundMatches(NamedTuple):
    matches: Iterable[Result]  # From the offset on.
    is_close: bool  # Whether the best of all is more than fuzzy.
    nearby: Sequence[Result] = ()


class DocumentSearch(NamedTuple):
    query: FuzzyQuery
    endings: tuple[str, ...]
    scope: MatchScope
    preview: bool
    ocr: bool

    def run(self, files: SearchScope, member: str, offset: int, limit: int) -> Result:
        """With `member`, `files` is one file, and only that member of it is searched."""
        every_name = list(files.files())
        names = every_name if member else self.documents_among(every_name)
        documents = [InputFile(Path(files.absolute(name)), member) for name in names]
        if member:
            run_reader(check_member_exists, documents[0])
        readable = readable_documents(documents, self.ocr)
        if not names:
            warn(f"No document was found there. The types looked for: {' '.join(self.endings)}")
        with gathered_text(readable, self.ocr) as corpus:
            find = self.find_sections if self.scope == "page" else self.find_lines
            found = find(corpus, offset)
            if not (found.is_close or found.nearby or offset):
                self.warn_of_pictures(documents, corpus)
                if not files.named:
                    self.warn_of_containers(every_name)
                    self.warn_of_skipped_match(files, names)
            nearby = {"nearby": list(self.shown(corpus, found.nearby))} if found.nearby else {}
            searched = files.root.joinpath(*files.named or [], member)
            return match_page(searched, self.shown(corpus, found.matches), offset, limit, **nearby)

    def documents_among(self, names: Iterable[str]) -> list[str]:
        return sorted_paths(name for name in names if is_document(name, self.endings))

    def find_sections(self, corpus: Corpus, offset: int) -> FoundMatches:
        matches = section_matches(corpus, self.query)
        best = list(islice(matches, 1))
        return FoundMatches(islice(chain(best, matches), offset, None), is_close=bool(best))

    def find_lines(self, corpus: Corpus, offset: int) -> FoundMatches:
        lines = LineSearch(corpus, self.query)
        hits = lines.hits()
        best = list(islice(hits, 1))
        is_close = bool(best) and best[0].label != "fuzzy"
        may_span_lines = len(self.query.needed) > 1 or any(" " in t.text for t in self.query.wanted)
        nearby = []
        if may_span_lines and not lines.found_verbatim and not offset:
            nearby = list(islice(section_matches(corpus, self.query), MAX_NEARBY))
        if nearby and not is_close and CALL.get().as_text:
            return FoundMatches([], is_close, nearby)  # Scattered letters would only pad those.
        if best and not is_close:
            warn("The words as typed stand nowhere in one line, so these matches are only fuzzy.")
        matches = map(lines.describe, islice(chain(best, hits), offset, None))
        return FoundMatches(matches, is_close, nearby)

    def shown(self, corpus: Corpus, matches: Iterable[Result]) -> Iterator[Result]:
        for match in matches:
            if match.get("kind") == "ocr" and any(map(str.isdigit, match["content"])):
                warn(OCR_CAUTION)
            cited = with_member_keys(match, corpus.documents[match["file"]][0].piece.file)
            yield {key: value for key, value in cited.items() if self.preview or key != "content"}

    def warn_of_pictures(self, documents: list[InputFile], corpus: Corpus) -> None:
        count = sum(is_picture(file.kind) for file in documents)
        count += sum(len(stored.extract.pictures) for stored in corpus.stored)
        if count and not self.ocr:
            warn(f"Pictures were not searched: {count:,}. To read their text, set ocr=true.")

    def warn_of_containers(self, names: Iterable[str]) -> None:
        containers = tuple(f".{e}" for e in endings_in("archive", "compressed", "mail"))
        left_out = [name for name in names if not is_document(name, self.endings)]
        if count := sum(is_document(name, containers) for name in left_out):
            warn(f"file_types left out archives and mails, which may hold such files: {count:,}.")

    def warn_of_skipped_match(self, files: SearchScope, searched: list[str]) -> None:
        def list_documents(walk: Walk) -> list[str]:
            return self.documents_among(replace(files, walk=walk).files())

        def matching(names: Sequence[str]) -> list[str]:
            by_path = {Path(files.absolute(name)): name for name in names}
            documents = readable_documents(map(InputFile, by_path), ocr=False)
            with gathered_text(documents, ocr=False) as corpus:
                best = next(section_matches(corpus, self.query), None)
            if not best:
                return []
            on_disk = corpus.documents[best["file"]][0].piece.file.path
            return [by_path[on_disk]]

        with looking_for_hints() as hints:
            skipped = SkippedFiles(files.root, files.walk, searched, list_documents)
            hints += skipped.content_hints(matching, inclusion_advice)


def with_member_keys(match: Result, source: InputFile) -> Result:
    """In a container, `file` is the file on disk, `member` the rest, and `path` both together."""
    match = dict(match)
    if inner_name := match.pop(INNER_KEY, ""):
        source = source.inner(inner_name)
    if not source.member:
        return match
    if CALL.get().as_text:  # There a path stands once, above its matches.
        return match | {"file": str(source)}
    # ripgrep-all names a table of a database as its member. No path leads to that.
    member = "/".join(filter(None, [source.member, match.get("member")]))
    return match | {"file": str(source.path), "member": member, "path": str(source)}


def inclusion_advice(switches: Sequence[str]) -> str:
    return parameter_advice(switches) if switches == ["follow_links"] else "give it as path"

"""What a query finds, in which order, and what its snippets show."""

import random
import re
import textwrap

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import ways, write_tree
from library.support import Library, every_item, library_by, pdf, places, warned

PAGES = {
    "policy": "See POL-358 and section 38.101, and don't panic.",
    "near miss": "POL is not 358, nor is 38 any part of 101. Don is here.",
    "c++": "Written in C++17.",
    "c#": "Written in C#.",
    "c": "Written in C, where a+b is a sum.",
    "logic": "This AND that.",
    "accents": "A naïve café in São Paulo, cre\u0300me in Hà Nội.",
    "tex": "Schr¨odinger met Poincar´e and Franc¸cois. It´s odd at /˜ann in Espa˜na.",
    "ligatures": "An eﬃcient scientiﬁc workﬂow.",
    "broken": "We use photo-\nsynthesis daily, a well-\nknown Navier-\nStokes ISO-\n9001.",
    "footnotes": "We thank Einstein12 and Curie¹ warmly, pre-\nor post-war.",
    "compound": "A state-of-the-\nart and long-estab-\nlished mill with soft\xad\nware.",
    "chinese": "北京是中国的首都，人口很多。我的猫喜欢用Python写程\n序。",
    "japanese": "東京タワーは港区にある。ﾃﾞｰﾀとＧＰＵと⽇本。",
    "korean": "나는 한국어를 배운다",
    "thai": "ฉันเรียนภาษาไทยทุกวัน",
    "russian": "Москва стоит на реке.",
    "newton": "Newton ran 10⁶ times, said the WHO.",
    "order": "The dog bit the man who ran.",
    "reversed": "The man bit the dog.",
    "letters": "Søren flew to Łódź,\nthen to Große Straße.",
    "plain": "Malmoe and Wroclaw.",
}


@pytest.fixture(scope="module", params=ways("simple", "mcp"))
def texts(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("texts")
    files = {f"{name}.pdf": pdf(text) for name, text in PAGES.items()}
    with library_by(request.param, write_tree(root / "pdfs", files), root / "index") as texts:
        texts("index_documents")
        yield texts


@pytest.mark.parametrize(
    ("query", "page", "shown"),
    [
        ("POL-358", "policy", "POL-358"),
        ("pol‑358?", "policy", "POL-358"),
        ("38.101", "policy", "38.101"),
        ("don't", "policy", "don't"),
        ("don’t", "policy", "don't"),
        ("C++", "c++", "C++17"),
        ("c++17", "c++", "C++17"),
        ("C#", "c#", "C#"),
        ("C", "c", "C,"),
        ("a+b", "c", "a+b"),
        ("naive CAFE sao noi", "accents", "naïve café"),
        ("crème", "accents", "crème"),
        ("cafe\u0301", "accents", "café"),
        ("Schrödinger poincare", "tex", "Schrödinger met Poincaré"),
        ("odd", "tex", "It´s odd at /˜ann in España"),
        ("efficient scientific workflow", "ligatures", "efficient scientific workflow"),
        ("scientiﬁc", "ligatures", "scientific"),
        ("photosynthesis", "broken", "photosynthesis"),
        ('"use photosynthesis daily"', "broken", "photosynthesis"),
        ("well-known", "broken", "well-known"),
        ('"a well-known Navier"', "broken", "a well-known Navier-Stokes"),
        ("einstein curie", "footnotes", "Einstein12 and Curie¹"),
        ('"thank Einstein and"', "footnotes", "thank Einstein12 and"),
        ('"pre- or post-war"', "footnotes", "pre- or post-war"),
        ("known", "broken", "well-known"),
        ("Stokes", "broken", "Navier-Stokes"),
        ("ISO-9001", "broken", "ISO-9001"),
        ("state-of-the-art", "compound", "state-of-the-art"),
        ("established", "compound", "long-established"),
        ("software", "compound", "software"),
        ("猫", "chinese", "我的猫"),
        ("首都", "chinese", "中国的首都，"),
        ("程序", "chinese", "写程"),
        ("python", "chinese", "用Python写"),
        ("中国的首都是哪里？", "chinese", "首都"),
        ("東京", "japanese", "東京タワー"),
        ("タワー", "japanese", "東京タワー"),
        ("データ gpu 日本", "japanese", "データとGPUと日本"),
        ("한국어", "korean", "한국어를"),
        ('"ภาษาไทย"', "thai", "ภาษาไทย"),
        ("москва", "russian", "Москва"),
        ("Lodz", "letters", "Łódź"),
        ("Łódź", "letters", "Łódź"),
        ('"Soren flew to lodz"', "letters", "Søren flew"),
        ("grosse strasse", "letters", "Große Straße"),
        ("Wrocław", "plain", "Wroclaw"),
        ("Newton's", "newton", "10⁶"),
        ('"dog bit the man"', "order", "dog bit"),
        ("“man bit the dog”", "reversed", "man bit"),
        ('panics"', "policy", "panic"),
        ("What is a mill, and how are they to be had?", "compound", "mill"),
        ("mill OR (NOT mill*)", "compound", "mill"),
    ],
)
def test_text_is_found_as_typed(texts, query, page, shown):
    result = texts("search", query=query)
    assert places(result) == [(f"{page}.pdf", 1)]
    assert shown in result["results"][0]["snippet"]


def test_stop_words_count_when_alone_or_an_acronym(texts):
    assert ("logic.pdf", 1) in texts.found("AND")
    assert texts.found("who panic") == [("policy.pdf", 1)]
    assert ("newton.pdf", 1) in texts.found("WHO panic")


@pytest.mark.simple
def test_a_capital_after_a_noun_is_no_stop_word(library):
    write_tree(library.folder, {"a.pdf": pdf("vitamin B", "vitamin A", "I a")})
    library("index_documents")
    assert places(library("search", query="Do I need vitamin A?"))[0] == ("a.pdf", 2)
    assert places(library("search", query="A question: do I need B?")) == [("a.pdf", 1)]


@pytest.mark.parametrize("query", ["", '"', '""', "***", "\u200b"])
def test_a_query_without_words_says_so(texts, query):
    result = texts("search", query=query)
    assert result["results"] == [] and "no words" in warned(result)


def test_a_very_long_query_is_cut_with_a_warning(texts):
    result = texts("search", query="mill " + " ".join(f"w{n}" for n in range(50_000)))
    assert places(result) == [("compound.pdf", 1)] and "Only the first" in warned(result)


@pytest.mark.simple
def test_pages_with_all_the_words_come_first(library):
    filler = "\n".join(["and then some other words"] * 100)
    pages = ["heron heron heron", f"heron\n{filler}\nmarsh", *["marsh"] * 5, *["reed"] * 9]
    write_tree(library.folder, {"a.pdf": pdf(*pages)})
    library("index_documents")
    result = library("search", query="heron marsh")
    scores = [hit["score"] for hit in result["results"]]
    assert [page for _, page in places(result)] == [2, 1, 3, 4, 5, 6, 7]
    assert scores[0] == 1 and 0.5 > scores[1] > scores[2] > 0
    strict = library("search", query="heron marsh", min_score=0.5)
    assert places(strict) == [("a.pdf", 2)] and strict["total_results"] == 1
    assert "No page has all" in warned(library("search", query="heron reed"))
    unknown = library("search", query="heron quagga", min_score=0.5)
    assert "No page has: quagga." in warned(unknown) and "Lower min_score" in warned(unknown)


@pytest.mark.parametrize(("min_score", "total"), [(0, 120), (0.5, 103)])
@pytest.mark.simple
def test_paging_repeats_one_order_across_ties_and_tiers(shelf, min_score, total):
    arguments = {"query": "ledger paid", "min_score": min_score}
    whole = shelf("search", max_results=0, **arguments)
    assert every_item(shelf, "search", "results", max_results=7, **arguments) == whole["results"]
    assert len(set(places(whole))) == whole["total_results"] == total
    assert "past the last" in warned(shelf("search", offset=999, **arguments))


@pytest.mark.simple
def test_a_snippet_shows_where_the_words_meet(library):
    filler = "Nothing much is on this line of the page.\n" * 20
    text = f"owl owl owl\n{filler}The owls hunt voles at dusk.\n{filler}vole"
    write_tree(library.folder, {"a.pdf": pdf(text, "漢字" * 40 + "\n" + "漢字" * 40 + "梟")})
    library("index_documents")
    snippet = library("search", query="owl vole")["results"][0]["snippet"]
    assert re.fullmatch(r"\.\.\.The owls hunt voles at dusk\. .+\.\.\.", snippet)
    assert len(snippet) < 300
    assert library("search", query="梟")["results"][0]["snippet"].endswith("漢字" * 10 + "梟")


@pytest.mark.simple
def test_a_repeated_label_is_not_offered_as_an_address(library):
    restart = [{"startpage": page, "style": "D", "firstpagenum": 1} for page in (0, 1)]
    write_tree(library.folder, {"a.pdf": pdf("first", "second", labels=restart)})
    library("index_documents")
    assert not warned(library("search", query="first"))
    assert "one_based=true" in warned(library("search", query="second"))


WORDS = [
    *re.findall(r"\S+", "the and OR NEAR run running fox lazy dogs don't POL-358 38.101 C++ C#"),
    *re.findall(r"\S+", 'café naïve 東京 首都 猫 (see) "quoted" a:b x*y 50% end. internationally'),
]
SYNTAX = [*"\"'*^:(){}+-,.\\ “”\u200b\u2064\x01\x02", " AND ", " NOT ", "NEAR(", "text:"]


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    root, chance = tmp_path_factory.mktemp("prose"), random.Random(6)
    pages = [" ".join(chance.choices(chance.sample(WORDS, 8), k=300)) for _ in range(12)]
    content = pdf(*[textwrap.fill(page, 80, break_on_hyphens=False) for page in pages])
    prose = Library(write_tree(root / "pdfs", {"a.pdf": content}), root / "index")
    prose("index_documents")
    with pymupdf.open(stream=content) as document:
        return prose, [" ".join(page.get_text().split()) for page in document]


@settings(max_examples=100)
@given(
    st.lists(
        st.sampled_from([f" {word} " for word in WORDS] + WORDS + SYNTAX)
        | st.text(st.characters(min_codepoint=1), max_size=4),
        max_size=8,
    ).map("".join)
)
@pytest.mark.simple
def test_no_query_is_an_error_and_every_snippet_stands_on_its_page(prose, query):
    library, pages = prose
    result = library("search", query=query)
    assert "error" not in result
    scores = [hit["score"] for hit in result["results"]]
    assert scores == sorted(scores, reverse=True) and all(0 < score <= 1 for score in scores)
    assert len(scores) == result["total_results"]
    for hit in result["results"]:
        words = " ".join(hit["snippet"].removeprefix("...").removesuffix("...").split())
        assert words and f" {words} " in f" {pages[hit['page_number'] - 1]} "


@pytest.mark.parametrize("word", WORDS)
@pytest.mark.simple
def test_a_word_finds_every_page_that_has_it_and_is_shown(prose, word):
    library, pages = prose
    hits = {hit["page_number"]: hit for hit in library("search", query=word)["results"]}
    for number, text in enumerate(pages, 1):
        if word in text.split():
            assert word[:3] in hits[number]["snippet"]

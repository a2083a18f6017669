"""Languages that nobody has set, compounds, and spelling."""

import pytest

from helpers import ways, write_tree
from library.support import Library, library_by, pdf, places, warned

PAGES = {
    "de": "Das Rootpasswort wird nach der Installation in den Häusern geändert.",
    "de2": "Die Datei mit dem Benutzer ist nicht zu finden, und der Export fehlt.",
    "es": "Los niños cantaban canciones en las escuelas de la ciudad.",
    "fr": "Les chevaux sont dans l'écurie avec des journaux.",
    "ru": "Мы читали новые книги, когда она была в библиотеке.",
    "tr": "Bu kitaplarımız ve defterler için İstanbul'da bir dolap var.",
    "ar": "ذهب الطلاب إلى المكتبة في الصباح مع المعلمين",
    "el": "Οι άνθρωποι της πόλης και τα παιδιά είναι στους δρόμους.",
    "hi": "लड़कियों ने स्कूल में किताबें पढ़ीं और वे घर गईं",
    "ja": "パスワードを変更するには、管理者に連絡します。",
    "en": "The report says that the harbour and the lighthouse are on this island.",
    "en2": "The port is closed, and so is part AB-1234 of the year 1987.",
}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("languages")
    files = {f"{name}.pdf": pdf(text) for name, text in PAGES.items() if name not in ("ar", "hi")}
    files |= {f"{name}.txt": PAGES[name] for name in ("ar", "hi")}  # A PDF needs their shaping.
    library = Library(write_tree(root / "files", files), root / "index")
    library("index_documents", options={"file_types": "all"})
    return library


@pytest.fixture(scope="module", params=ways("simple", "mcp"))
def mixed(request, indexed):
    with library_by(request.param, indexed.folder, indexed.index) as library:
        yield library


def found(result):
    return [name.partition(".")[0] for name, _ in places(result)]


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("Haus", "de"),
        ("Passwort", "de"),
        ("Welches ist das Passwort des Hauses?", "de"),
        ("¿Qué canción cantan los niños?", "es"),
        ("cheval journal", "fr"),
        ("l'écurie des chevaux", "fr"),
        ("новая книга", "ru"),
        ("kitap defteri", "tr"),
        ("istanbul", "tr"),
        ("مكتبة معلم", "ar"),
        ("ανθρώπων δρόμος", "el"),
        ("ανθρωποι", "el"),
        ("लड़की किताब", "hi"),
        ("port", "en2"),
    ],
)
def test_a_word_is_found_in_its_other_forms(mixed, query, page):
    result = mixed("search", query=query, min_score=0.5)
    assert found(result) == [page] and not warned(result)


def test_a_compound_finds_its_parts(mixed):
    assert found(mixed("search", query="Benutzerdatei"))[0] == "de2"


def test_a_quoted_word_has_no_other_forms(mixed):
    assert found(mixed("search", query='"Passwort"')) == []


def test_a_japanese_sentence_is_not_called_misspelt(mixed):
    result = mixed("search", query="パスワードはどうやって変更しますか")
    assert found(result) == ["ja"] and "spelling" not in warned(result)
    assert "No page has:" not in warned(result)


@pytest.mark.parametrize(
    ("query", "page", "said"),
    [
        ("harbuor", "en", "searched harbour for harbuor"),
        ("Ligthhose on the ilsand", "en", "lighthouse for ligthhose, island for ilsand"),
        ("бибилотеке", "ru", "библиотеке for бибилотеке"),
    ],
)
def test_an_unknown_word_is_corrected_and_the_reply_says_so(mixed, query, page, said):
    result = mixed("search", query=query, min_score=0.5)
    assert found(result) == [page] and said in warned(result) and result["query"] == query


@pytest.mark.parametrize("query", ['"harbuor"', "HARBUOR", "1988", "AB-1235", "harbou2", "fort"])
def test_quotes_numbers_codes_and_other_words_are_never_corrected(mixed, query):
    result = mixed("search", query=query)
    assert found(result) == [] and "Corrected" not in warned(result)


@pytest.mark.simple
def test_a_word_of_another_document_or_of_a_name_is_no_typo(library):
    files = {"a.pdf": pdf("the house"), "b.pdf": pdf("the horse"), "Hoses.pdf": pdf("the hopes")}
    write_tree(library.folder, files)
    library("index_documents")
    assert library.found("horse", path="a.pdf") == []
    assert not warned(library("search", query="Hoses"))


def test_a_sentence_is_corrected_only_from_its_own_language(mixed):
    assert "chevaux for chevaus" in warned(mixed("search", query="chevaus"))
    result = mixed("search", query="Wird die Datei nach der Installation chevaus geändert?")
    assert "Corrected" not in warned(result)


@pytest.mark.simple
def test_a_word_counts_less_on_a_page_of_another_language(library):
    french = "Le mot de passe est dans la boîte."
    german = "Ich passe die Hose an, wenn sie nicht mehr zu der Jacke und dem Hut gehört."
    write_tree(library.folder, {"a.pdf": pdf(french, german)})
    library("index_documents")
    assert library.found("Wie passe ich Ärmel an?") == [("a.pdf", 2), ("a.pdf", 1)]
    assert library.found("Où est mon passe perdu ?") == [("a.pdf", 1), ("a.pdf", 2)]


@pytest.mark.simple
def test_a_short_common_word_of_arabic_still_counts(library):
    files = {
        "a.txt": "ذهب الطلاب إلى المكتبة في الصباح",
        "b.txt": "ذهب الطلاب إلى المكتبة في يوم جميل",
    }
    write_tree(library.folder, files)
    library("index_documents", options={"file_types": "all"})
    assert found(library("search", query="الطلاب المكتبة يوم")) == ["b", "a"]

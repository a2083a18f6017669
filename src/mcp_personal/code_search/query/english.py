"""What programmers' English adds to a stemmer: irregular verbs, synonyms and filler."""

from collections import defaultdict
from functools import cache

from mcp_personal.words.stems import stem_words

# Each row is a word, and then the forms that a stemmer does not bring back to it.
IRREGULAR_FORMS = """
    begin began begun; bind bound; break broke broken; build built; catch caught; child children;
    choose chose chosen; draw drew drawn; feed fed; find found; freeze froze frozen; get got;
    give gave given; grow grew grown; hide hid hidden; hold held; index indices; keep kept;
    lose lost; make made; matrix matrices; override overrode overridden; pay paid; run ran;
    send sent; shrink shrank shrunk; sleep slept; steal stole stolen; take took taken;
    throw threw thrown; vertex vertices; wake woke woken; write wrote written
"""
# The words of a row often stand for each other in code.
RELATED_WORDS = """
    remove delete drop strip discard erase pop unlink evict; create make new build generate;
    error exception err fail failure; throw raise reject refuse deny; check verify validate ensure;
    parse decode deserialize unmarshal; encode serialize marshal; read load; write save store;
    find search lookup locate; get fetch retrieve; start begin launch spawn; cancel abort;
    stop close shutdown kill terminate; choose pick select decide determine; send emit dispatch;
    convert translate transform; compare equal match; detect guess sniff infer; copy clone;
    print show display render output; join merge combine concat; limit max maximum; min minimum;
    size length len; big large long; hide mask redact obfuscate; clear reset; escape quote sanitize;
    sort order; skip ignore exclude; wait sleep; add append insert push; split separate;
    directory dir folder; argument arg parameter param; option flag setting; message msg;
    configuration config cfg conf; request req; response res resp; context ctx; environment env;
    string str; number num; temporary tmp temp; database db; regex regexp; color colour;
    authentication authorization auth login; password passwd pwd; source src; destination dst dest;
    buffer buf; pointer ptr; index idx; function func fn; command cmd; package pkg; object obj;
    value val; reference ref; address addr; packet pkt; memory mem; image img picture; button btn;
    transaction tx txn; receive recv; previous prev; current cur; expression expr; manager mgr;
    device dev; interrupt irq; signal sig; library lib; count cnt; header hdr; statement stmt
"""
# Words that any question about code might hold.
FILLER_WORDS = """
    actually after also always avoid before better bug case code correct correctly defined each
    every fix fixed fixes function get gets handle handled handles handling happen happens implement
    implementation implemented improve inside instead issue just like logic make makes method more
    need needed now only other own problem properly rather refactor same still support supported too
    use used uses using via way whether while without work works wrong
"""
# As a query's first word, these tell what is to be done with the code, not what it does.
TASK_VERBS = "add added adding adds allow change ensure find locate remove show update"


def word_rows(table: str) -> list[list[str]]:
    return [row.split() for row in table.split(";")]


@cache
def base_words() -> dict[str, str]:
    return {form: base for base, *forms in word_rows(IRREGULAR_FORMS) for form in forms}


@cache
def related_terms() -> dict[str, list[str]]:
    related: dict[str, list[str]] = defaultdict(list)
    for row in map(stem_words, word_rows(RELATED_WORDS)):
        for term in row:
            related[term] += [other for other in row if other != term]
    return dict(related)


def is_filler_word(word: str, is_first: bool) -> bool:
    return word in FILLER_WORDS.split() or (is_first and word in TASK_VERBS.split())

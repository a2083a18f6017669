"""`find_references` as a tool: its reply, filters, depth, paging and misses."""

import pytest

from mcp_personal.references import project
from mcp_personal.references.uses import finder
from mcp_personal.system.programs import find_program

from helpers import all_pages, call_cli, call_function, module_of, write_tree
from references.marked import assert_marked, found_uses, write_project

SHOP = """
--- shop.py
class Cart:
    def total(self): ...

class Bill:
    def total(self): ...

def pay(cart: Cart):
    return cart.total()

def guess(thing):
    return thing.total()

def print_bill(bill: Bill):
    return bill.total()

def unused(): ...

class Basket(Cart): ...
class Hamper(Basket): ...
--- checkout.py
from shop import Cart, pay

def check_out():
    return pay(Cart())
--- tests/test_checkout.py
from checkout import check_out

def test_checkout():
    assert check_out()
"""


@pytest.fixture
def shop(tmp_path):
    return write_project(tmp_path / "My Shop", SHOP)


def lines_of(root, **arguments):
    result = call_function("find_references", path=str(root), **arguments)
    return list(found_uses(root, result))


def test_sure_uses_come_first_and_an_undecided_one_is_kept(call, shop):
    shared = {"file": str(shop / "shop.py"), "kind": "call"}
    assert call("find_references", name="Cart.total", path=str(shop)) == {
        "matches": [
            {**shared, "line": 8, "enclosing": "pay", "content": "return cart.total()"},
            {
                **shared,
                "line": 11,
                "enclosing": "guess",
                "content": "return thing.total()",
                "unsure": True,
            },
        ]
    }


@pytest.mark.cli
def test_the_shell_gives_the_same(shop):
    arguments = {"name": "Cart.total", "path": str(shop), "depth": 2, "tests": False}
    found = call_cli("find_references", **arguments)["matches"]
    assert found == call_function("find_references", **arguments)["matches"] != []


def test_an_edit_just_before_the_call_is_seen_and_nothing_is_written(call, shop):
    before = sorted(shop.rglob("*"))
    assert call("find_references", name="unused", path=str(shop))["matches"] == []
    (shop / "checkout.py").write_text("import shop\nshop.unused()\n")
    result = call("find_references", name="unused", path=str(shop))
    assert found_uses(shop, result) == {("checkout.py", 2): ("call", False)}
    assert sorted(shop.rglob("*")) == before


def test_depth_follows_callers_to_the_tests(call, shop):
    result = call("find_references", name="Cart.total", path=str(shop), kind="call", depth=3)
    assert [(m["enclosing"], m.get("of"), m.get("depth")) for m in result["matches"]] == [
        ("pay", None, None),
        ("check_out", "pay", 2),
        ("test_checkout", "check_out", 3),
        ("guess", None, None),
    ]
    assert "not followed" in result["warnings"][0]


def test_pages_join_to_the_whole(call, shop):
    arguments = {"name": "total", "path": str(shop), "depth": 3}
    whole = call("find_references", **arguments)["matches"]
    assert len(whole) > 4
    pages = all_pages(call, "find_references", limit=3, **arguments)
    assert [match for page in pages for match in page] == whole


@pytest.mark.simple
class TestWhatIsAsked:
    def test_namesakes_are_named_with_a_way_to_choose(self, shop):
        result = call_function("find_references", name="total", path=str(shop))
        assert [match.get("of") for match in result["matches"]] == [
            "Cart.total",
            "Bill.total",
            None,
        ]
        assert "Cart.total (shop.py:2), Bill.total (shop.py:5)" in result["warnings"][0]

    @pytest.mark.parametrize(
        "name", ["shop.py:5", "shop.py:14", "Bill::total()", "shop.Bill.total"]
    )
    def test_ways_to_name_one_symbol(self, shop, name):
        assert lines_of(shop, name=name) == [("shop.py", 14), ("shop.py", 11)]

    def test_an_inherited_method(self, shop):
        assert lines_of(shop, name="Hamper.total") == lines_of(shop, name="Cart.total") != []

    def test_subclasses_of_subclasses(self, shop):
        found = lines_of(shop, name="Cart", kind="subclass", depth=2)
        assert found == [("shop.py", 18), ("shop.py", 19)]

    def test_importers_of_importers_and_without_tests(self, shop):
        found = lines_of(shop, name="shop.py", depth=2)
        assert found == [("checkout.py", 1), ("tests/test_checkout.py", 1)]
        assert lines_of(shop, name="shop.py", depth=2, tests=False) == found[:1]

    def test_a_definition_beside_the_path(self, shop):
        (shop / ".git").mkdir()
        found = lines_of(shop / "tests", name="check_out")
        assert found == [("test_checkout.py", 1), ("test_checkout.py", 4)]


@pytest.mark.simple
class TestMisses:
    def test_a_typo_gets_suggestions(self, shop):
        result = call_function("find_references", name="check_uot", path=str(shop))
        assert (result["matches"], result["suggestions"]) == ([], ["check_out"])

    def test_an_unused_symbol_says_so(self, shop):
        result = call_function("find_references", name="unused", path=str(shop))
        assert "No use of unused (shop.py:16)" in result["warnings"][0]

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ({"name": "two words"}, "not one name"),
            ({"name": "shop.py:3"}, "No symbol is defined"),
            ({"name": "lost/shop.py:2"}, "does not exist"),
            ({"name": "shop.py", "kind": "call"}, "only imported"),
            ({"name": "pay", "depth": 6}, "from 1 to 5"),
            ({"name": "pay", "kind": "read"}, "subclass"),
        ],
    )
    def test_bad_input_is_an_error(self, shop, arguments, message):
        assert message in call_function("find_references", path=str(shop), **arguments)["error"]


@pytest.mark.simple
class TestWhatCannotBeResolved:
    OTHERS = """
    --- cart.rb
    class Cart
      def subtotal; end
      def clear; end
      # subtotal
      def show; puts "subtotal"; end
      def pay; subtotal(); end  # => @a
      def reset; clear(); end  # ~> @b
    end
    class Screen
      def clear; end
    end
    --- run.sh
    ROOT=/srv
    echo "$ROOT" 'ROOT'  # => @c:other
    --- hooks.lua
    -- subtotal
    subtotal()  -- ~> @a
    """

    @pytest.mark.parametrize(
        ("label", "name"), [("a", "subtotal"), ("b", "Cart.clear"), ("c", "ROOT")]
    )
    def test_in_other_languages_only_a_unique_name_is_sure(self, tmp_path, label, name):
        assert_marked(call_function, write_project(tmp_path, self.OTHERS), label, name)

    @pytest.mark.parametrize(
        ("module", "limit"), [(project, "MAX_RESOLVED_BYTES"), (finder, "MAX_PARSED_BYTES")]
    )
    def test_past_a_limit_nothing_is_dropped(self, shop, monkeypatch, module, limit):
        monkeypatch.setattr(module, limit, 1)
        assert {("shop.py", 8), ("shop.py", 11)} <= set(lines_of(shop, name="Cart.total"))

    def test_cycles_and_broken_code(self, tmp_path):
        files = {
            "a.py": "from b import *\nfrom b import B, x\nclass A(B): ...\nx = x.y\nA().run(\n",
            "b.py": "from a import *\nfrom a import A, x\nclass B(A): ...\nx.run()\n",
            "c.py": "class C:\n  def run(self): ...\nC()" + ".next" * 3_000 + ".run()\n",
        }
        found = lines_of(write_tree(tmp_path, files), name="C.run")
        assert found == [("a.py", 5), ("b.py", 4), ("c.py", 3)]

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
    def test_files_as_windows_saves_them(self, tmp_path, encoding):
        text = "# Größe prüfen\r\ndef pay(): ...\r\n\r\nprint('für', pay())\r\n"
        (tmp_path / "a.py").write_bytes(text.encode(encoding))
        [match] = call_function("find_references", name="pay", path=str(tmp_path))["matches"]
        assert (match["line"], match["content"]) == (4, "print('für', pay())")


@pytest.mark.mcp
def test_an_import_is_not_followed_out_of_the_allowed_folders(tmp_path, shared_server):
    files = {
        "secret.ts": "export class Hidden { run() {} }",
        "open/a.ts": "import { Hidden } from '../secret'\nnew Hidden().run()\nclass A { run() {} }",
    }
    folder = write_tree(tmp_path, files) / "open"
    assert lines_of(folder, name="A.run") == []
    call = shared_server(module_of("find_references"), "--folder", str(folder))
    assert call("find_references", name="A.run")["matches"][0]["unsure"]
    assert "outside the allowed" in call("find_references", name="../secret.ts:1")["error"]


def test_a_line_with_several_names_says_which_was_taken(call, tmp_path):
    text = "const low = 1, high = 2\nfunction span(a: number, b) { return high - low }\nspan()\n"
    write_tree(tmp_path, {"a.ts": text})
    [warning] = call("find_references", name="a.ts:1", path=tmp_path)["warnings"]
    assert "uses of low" in warning
    assert "also defines high" in warning
    assert "warnings" not in call("find_references", name="a.ts:2", path=tmp_path)


@pytest.mark.parametrize(
    "value",
    ["(" * 20_000 + "target()" + ")" * 20_000, "[" + "x," * 16_000 + "target()]"],
    ids=["deep", "wide"],
)
def test_a_file_with_extreme_syntax_is_searched_by_name(call, tmp_path, value):
    write_tree(tmp_path, {"a.py": f"def target(): ...\nDATA = {value}\n# target\ntarget()\n"})
    matches = call("find_references", name="target", path=tmp_path)["matches"]
    assert [match["line"] for match in matches] == [2, 4]


@pytest.mark.simple
def test_a_file_in_the_home_folder_does_not_make_all_of_it_a_project(tmp_path, monkeypatch):
    write_tree(tmp_path, {"note.py": "greet()\n", "elsewhere/a.py": "def greet(): ...\n"})
    monkeypatch.setenv("RG_PATH", find_program("rg"))
    monkeypatch.setenv("HOME", str(tmp_path))
    result = call_function("find_references", name="greet", path=tmp_path / "note.py")
    assert [match["line"] for match in result["matches"]] == [1]
    assert "defin" in result["warnings"][0] and "elsewhere" not in str(result)


def test_without_tests_rust_s_test_modules_are_left_out(call, tmp_path):
    text = "fn a() {}\nmod tests {\n    fn t() { super::a() }\n}\nfn b() { a() }\n"
    write_tree(tmp_path, {"src/lib.rs": text})
    for tests, lines in ((True, [3, 5]), (False, [5])):
        matches = call("find_references", name="a", path=tmp_path, tests=tests)["matches"]
        assert [match["line"] for match in matches] == lines

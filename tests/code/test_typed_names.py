"""A name may be typed as a declaration, a stack trace or a test runner spells it."""

import os

import pytest

from mcp_personal.code.names import symbol_name_or_none

from helpers import call_function, write_tree

pytestmark = pytest.mark.simple
FILES = {
    "go-shop/cart.go": "package shop\ntype Cart struct{}\nfunc (c *Cart) Add() {}\nfunc New() {}\n",
    "go-shop/use.go": "package shop\nfunc use(c *Cart) { c.Add() }\n",
    "other/new.go": "package other\nfunc New() {}\nfunc Add() {}\n",
    "till/Cargo.toml": '[package]\nname = "shop-till"\n',
    "till/src/lib.rs": "macro_rules! ring { () => {} }\npub fn open() {\n    ring!();\n}\n",
    "door/src/lib.rs": "pub fn open() {}\n",
    "shop/_cart.py": "class Cart:\n    def add(self): ...\n    def __len__(self): ...\nfiles = 1\n",
    "shop/pay.py": "from shop._cart import Cart\nCart().add()\nprint('SHOP_LEVEL')\n",
    "cart.rb": "def save!\nend\ndef save\nend\n",
    "README.md": "# Shop\n\n## static files\n",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("project"), FILES)


def ask(tool, name, root, **more):
    result = call_function(tool, name=name, path=str(root), **more)
    places = [f"{os.path.relpath(m['file'], root)}:{m['line']}" for m in result["matches"]]
    return [place.replace(os.sep, "/") for place in places], " ".join(result.get("warnings", []))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("(*Server).Serve", "Server.Serve"),
        ("net/http.(*Server).Serve(0x1)", "http.Server.Serve"),
        ("func (s *Server) Serve(l net.Listener) error", "Server.Serve"),
        ("func (c *Cache[K, V]) Get", "Cache.Get"),
        ("github.com/a/b-c/cart.New", "cart.New"),
        ("Map<K, List<V>>.get", "Map.get"),
        ("Vec::<u8>::new", "Vec.new"),
        ("<Cart as fmt::Display>::fmt", "Cart.fmt"),
        ("Gson$Adapter.read", "Gson.Adapter.read"),
        ("public static <T> T fromJson(String json)", "fromJson"),
        ("public String toJson", "toJson"),
        ("static int *grab(int size)", "grab"),
        ("unsigned long Cart::size();", "Cart.size"),
        ("pub(crate) fn open", "open"),
        ("export default async function load", "load"),
        ("new Hono()", "Hono"),
        ("tests/unit/test_a.py::TestA::test_b[1-x]", "unit.test_a.TestA.test_b"),
        ("./my-cart.test.ts:Cart.add", "my_cart.Cart.add"),
        ("com.google.Gson#toJson", "com.google.Gson.toJson"),
        ("Cart::operator[]", "Cart.operator[]"),
        ("operator<=>", "operator<=>"),
        ("$el", "$el"),
        ("new", "new"),
        ("src/app.py", None),
        ("app.py:120", None),
        ("where is it saved", None),
    ],
)
def test_a_spelling_gives_its_plain_name(typed, plain):
    name = symbol_name_or_none(typed)
    assert (name and ".".join([*name.owners, name.name])) == plain


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("func (c *Cart) Add()", "go-shop/cart.go:3"),
        ("shop.New", "go-shop/cart.go:4"),
        ("shop_till::open", "till/src/lib.rs:2"),
        ("ring!", "till/src/lib.rs:1"),
        ("save!", "cart.rb:1"),
        ("shop/_cart.py::Cart::add", "shop/_cart.py:2"),
        ("static files", "README.md:3"),
    ],
)
def test_it_finds_the_one_definition(project, name, place):
    assert ask("find_definition", name, project) == ([place], "")


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("example.com/shop.(*Cart).Add", "go-shop/use.go:2"),
        ("ring!", "till/src/lib.rs:3"),
        ("shop/_cart.py::Cart::add", "shop/pay.py:2"),
    ],
)
def test_it_finds_the_uses(project, name, place):
    assert ask("find_references", name, project) == ([place], "")


@pytest.mark.parametrize(
    ("file", "symbol", "line"),
    [
        ("shop/_cart.py::Cart::add", "", 2),
        ("shop/_cart.py:Cart.add", "", 2),
        ("shop/_cart.py", "shop._cart.Cart.add", 2),
        ("README.md#static-files", "", 3),
        ("go-shop/cart.go", "(*Cart).Add", 3),
        ("till/src/lib.rs", "ring!", 1),
    ],
)
def test_it_is_read(project, file, symbol, line):
    result = call_function("read_file", file=f"{project}/{file}", symbol=symbol)
    assert (result["start_line"], result["end_line"]) == (line, line)


def test_the_name_of_a_file_or_module_leads_to_the_file(project):
    file = str(project / "shop/_cart.py")
    assert file in call_function("find_definition", name="_cart.py", path=str(project))["error"]
    assert f"{file} has that name" in ask("find_definition", "shop._cart", project)[1]
    places, warnings = ask("find_references", "shop._cart", project)
    assert places == ["shop/pay.py:1"] and file in warnings


def test_an_empty_answer_says_why(project):
    assert "Check file_pattern" in ask("find_definition", "Cart", project, file_pattern="*.kt")[1]
    assert "pay.py:3. Strings" in ask("find_references", "SHOP_LEVEL", project)[1]
    assert "uses of its class" in ask("find_references", "Cart.__len__", project)[1]

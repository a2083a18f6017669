"""`find_definition` leaves nothing out in silence, and knows private and inherited members."""

import os

import pytest

from .samples import SAMPLES, source_of
from helpers import call_function, write_tree

FILES = {
    "src/base.ts": (
        "class Hono {\n  route<\n    Path extends string\n  >(path: Path) {}\n"
        "  set: Setter = (key, value) => {}\n  #dispatch() {}\n  router: Router\n}\n"
        "export { Hono as HonoBase }\n"
    ),
    "src/app.ts": "import { HonoBase } from './base'\nexport class App extends HonoBase<Env> {}\n",
    "src/util.ts": "export function dispatch() {}\nexport function router() {}\n",
    "src/base.test.ts": (
        "class Fake {\n  route() {}\n  set() {}\n}\n"
        "describe('route', () => {\n  it('finds a path', () => {\n    expect(1)\n  })\n})\n"
    ),
    "models.py": "class Response:\n    def __init__(self):\n        self.status_code = 200\n",
    "test_models.py": "def status_code():\n    pass\n",
    "package.json": '{\n  "scripts": {\n    "build": "tsc"\n  }\n}\n',
    "Adapters.java": (
        "class Adapters {\n  static final Adapter URL =\n    new Adapter() {\n"
        "      Object read() {\n        return url;\n      }\n    };\n}\n"
    ),
}
# In each language, `Child` inherits `save` from `Base` through `Middle`. `Other` has one too.
FAMILIES = {
    "a.py": "class Other:\n  def save(): 1\nclass Base:\n  def save(): 1\n"
    "class Middle(lib.Base[T]): 1\nclass Child(Mixin, Middle): 1\n",
    "A.java": "class Other {\n  void save() {} }\nclass Base {\n  void save() {} }\n"
    "class Middle extends lib.Base<T> {}\nclass Child extends Middle implements I {}\n",
    "A.cs": "class Other {\n  void save() {} }\nclass Base {\n  void save() {} }\n"
    "class Middle : Lib.Base<T> {}\nclass Child : Middle, I {}\n",
    "a.cc": "class Other {\n  void save() {} };\nclass Base {\n  void save() {} };\n"
    "class Middle : public lib::Base<T> {};\nclass Child : public Middle {};\n",
    "a.rb": "class Other\n  def save; end; end\nmodule Base\n  def save; end; end\n"
    "class Middle\n  include Lib::Base\nend\nclass Child < Middle; end\n",
    "a.php": "<?php class Other {\n  function save() {} }\ntrait Base {\n  function save() {} }\n"
    "class Middle { use Base; }\nclass Child extends \\Lib\\Middle {}\n",
    "a.go": "package a\nfunc (Other) save() {}\n\nfunc (Base) save() {}\n"
    "type Middle struct { *lib.Base }\ntype Child struct { Middle }\n",
    "a.rs": "trait Other {\n  fn save() {} }\ntrait Base {\n  fn save() {} }\n"
    "trait Middle: lib::Base {}\nstruct Child;\nimpl Middle for Child {}\n",
    "A.kt": "class Other {\n  fun save() {}\n}; open class Base {\n  fun save() {}\n}\n"
    "open class Middle : Base()\nclass Child : Middle()\n",
    "A.swift": "class Other {\n  func save() {} }\nclass Base {\n  func save() {} }\n"
    "class Middle: Base {}\nclass Child: Middle {}\n",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("project"), FILES)


def places(result, root):
    return [f"{os.path.relpath(m['file'], root)}:{m['line']}" for m in result["matches"]]


@pytest.mark.simple
@pytest.mark.parametrize("name", SAMPLES)
def test_whatever_is_listed_is_found(tmp_path, name):
    """Also when a file that is parsed first, since it looks likelier, defines the name too."""
    file = write_tree(tmp_path, {name: source_of(SAMPLES[name])}) / name
    symbols = call_function("list_symbols", file=file)["symbols"]
    rivals = {s["name"] for s in symbols if s["name"].isidentifier()}
    write_tree(tmp_path, {"rivals.py": "".join(f"def {rival}(): pass\n" for rival in rivals)})
    for symbol in symbols:
        result = call_function("find_definition", name=symbol["name"], path=tmp_path, limit=0)
        if f"{name}:{symbol['line']}" not in places(result, tmp_path):
            assert symbol["kind"] in ("heading", "key", "test")
            assert f"Left out: 1 heading, key or test of that name, as at {file}:" in str(result)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("route", ["src/base.ts:2", "src/base.test.ts:2"]),
        ("set", ["src/base.ts:5", "src/base.test.ts:3"]),
        ("router", ["src/util.ts:2", "src/base.ts:7"]),
        ("Response.status_code", ["models.py:3"]),
        ("dispatch", ["src/util.ts:1", "src/base.ts:6"]),
        ("Hono.dispatch", ["src/base.ts:6"]),
        ("this.#dispatch", ["src/base.ts:6"]),
        ("App.route", ["src/base.ts:2"]),
        ("finds a path", ["src/base.test.ts:6"]),
        ("scripts.build", ["package.json:3"]),
    ],
)
def test_every_definition_is_found(call, project, name, expected):
    assert places(call("find_definition", name=name, path=project), project) == expected


def test_a_test_that_is_named_after_a_function_is_counted(call, project):
    [warning] = call("find_definition", name="route", path=project)["warnings"]
    assert "Left out: 1 " in warning and "base.test.ts:5" in warning


@pytest.mark.simple
@pytest.mark.parametrize("name", FAMILIES)
def test_an_inherited_member_is_found(tmp_path, name):
    write_tree(tmp_path, {name: FAMILIES[name]})
    result = call_function("find_definition", name="Child.save", path=tmp_path)
    assert places(result, tmp_path) == [f"{name}:4"]
    assert result["warnings"] == ["Child inherits save from Base."]


@pytest.mark.simple
def test_a_circle_of_bases_ends(tmp_path):
    write_tree(tmp_path, {"a.py": "class A(B): 1\nclass B(A): 1\ndef save(): 1\n"})
    result = call_function("find_definition", name="A.save", path=tmp_path)
    assert "A defines no save itself" in result["warnings"][0]


@pytest.mark.simple
def test_files_that_may_define_it_too_are_counted(tmp_path):
    files = {f"m{n}.py": "def f():\n    size = 1\n" for n in range(80)}
    write_tree(tmp_path, files | {"a.py": "def size(): pass\n"})
    result = call_function("find_definition", name="size", path=tmp_path)
    assert places(result, tmp_path) == ["a.py:1"]
    assert "8 more files mention size" in result["warnings"][0]


@pytest.mark.parametrize(
    ("query", "enclosing"), [("return url", "URL.read"), ("expect", "route > finds a path")]
)
def test_a_match_is_named_after_what_holds_it(call, project, query, enclosing):
    [match] = call("search_content", query=query, path=project, enclosing=True)["matches"]
    assert match["enclosing"] == enclosing


def test_a_file_in_latin_1_keeps_its_letters(call, tmp_path):
    text = "# coding: latin-1\ndef größe_berechnen():\n    return 1  # Maß für Türen\n"
    file = write_tree(tmp_path, {"masse.py": text.encode("latin-1")}) / "masse.py"
    assert call("list_symbols", file=file)["symbols"][0]["name"] == "größe_berechnen"
    [match] = call("find_definition", name="größe_berechnen", path=tmp_path)["matches"]
    assert match["content"].endswith("Maß für Türen")
    read = call("read_file", file=file, symbol="größe_berechnen")
    assert read["content"].endswith("Maß für Türen") and "not valid UTF-8" in read["warnings"][0]

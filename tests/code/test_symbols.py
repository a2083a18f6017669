"""`list_symbols`, in every language."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mcp_personal.code.grammars import GRAMMARS
from mcp_personal.code.source_files import SymbolCache, grammar_of

from helpers import all_pages, call_function, size_of, write_tree

# After `<-` stands what a line defines: its kind, its name and, if it ends later, how much later.
SAMPLES = {
    "shop.py": """
import os
from json import loads as parse
LIMIT = 5                                  <- constant LIMIT
double = lambda x: x * 2                   <- function double
@register
class Cart(Base):                          <- class Cart +7
    size: int = 0                          <- property Cart.size
    @property
    async def total(self):                 <- method Cart.total +4
        local = 1
        def helper():                      <- function total.helper +1
            return "def fake(): pass"
        return local
""",
    "shop.js": """
import { load } from "./load";
const fs = require("fs");
export { other } from "./other";
export const LIMIT = 5;                    <- constant LIMIT
const add = (a, b) => a + b;               <- function add
export default async function* items() {   <- function items +2
  const local = 1;
}
class Cart {                               <- class Cart +3
  static make() {}                         <- method Cart.make
  onClick = () => <b>hi</b>;               <- method Cart.onClick
}
Cart.prototype.clear = function () {};     <- method Cart.clear
exports.ship = function ship() {};         <- function ship
const api = {                              <- constant api +2
  fetchAll: async () => [],                <- method api.fetchAll
};
""",
    "shop.ts": """
export interface Priced {                  <- interface Priced +2
  price(): number;                         <- method Priced.price
}
export type Id = string;                   <- type Id
enum Size {                                <- enum Size +2
  Small,                                   <- constant Size.Small
}
export function pick(a: string): string;
export function pick(a: any) { return <string>a; }   <- function pick
declare function outside(): void;
export abstract class Cart<T> {            <- class Cart +2
  private add(item: T): void {}            <- method Cart.add
}
""",
    "shop.tsx": """
export const Button = ({ label }: Props) => <b>{label}</b>;   <- function Button
""",
    "shop.go": """
package shop
const (
	Small = iota                           <- constant Small
)
var cache = 1                              <- variable cache
type Cart[T any] struct{ size int }        <- struct Cart
type Priced interface {                    <- interface Priced +2
	Price() int                            <- method Priced.Price
}
func (c *Cart[T]) Add(item T) {            <- method Cart.Add +2
	var local int
}
func New() {}                              <- function New
""",
    "shop.rs": """
pub use other::Thing;
pub const LIMIT: u32 = 5;                  <- constant LIMIT
pub struct Cart<T>(T);                     <- struct Cart
trait Priced {                             <- trait Priced +2
    fn price(&self) -> u32;                <- method Priced.price
}
impl<T> Priced for Cart<T> {               <- extension Cart +2
    fn price(&self) -> u32 { 1 }           <- method Cart.price
}
macro_rules! twice { () => {} }            <- macro twice
cfg_runtime! {
    pub fn spawn() {}                      <- function spawn
}
""",
    "shop.c": """
#include <stdio.h>
#define LIMIT (1 /* low */ | 2)            <- macro LIMIT
/* #define NOT_THIS 1 */
int declared(int a);
extern int elsewhere;
struct forward;
enum size {                                <- enum size +4
	SMALL,                                 <- constant size.SMALL
#define SMALL SMALL                        <- macro SMALL
	LARGE                                  <- constant size.LARGE
};
typedef struct {
	int a;
} cart_t;                                  <- type cart_t
typedef int (*visit_fn)(int);              <- type visit_fn
struct wire { int a; } __packed;           <- struct wire
static int (*hook)(void);                  <- variable hook
extern __printf(2, 3)
void note(int level, const char *format, ...);
static void __iomem * __init
map_cart(struct cart *c) __acquires(c->lock)   <- function map_cart +10
{
	list_for_each_entry(item, &c->items, list) {
#ifdef FAST
		if (item->a) {
#else
		if (item->b) {
#endif
		}
	}
}
int after(void) { return 0; }              <- function after
""",
    "shop.h": """
SHOP_NAMESPACE_BEGIN
namespace shop {                           <- namespace shop +11
template <typename T>
class SHOP_EXPORT Cart : public Base {     <- class shop.Cart +5
 public:
  void declared();
  SHOP_ALWAYS_INLINE int size() const LOCKED(mu) { return 1; }   <- method Cart.size
  bool operator==(const Cart&) const { return true; }            <- method Cart.operator==
};
using Id = int;                            <- type shop.Id
template <typename T>
const T& Cart<T>::first() { return a; }    <- method Cart.first
}
""",
    "Shop.java": """
import java.util.List;
@Deprecated
public class Shop {                        <- class Shop +8
    static final int LIMIT = 5;            <- constant Shop.LIMIT
    Shop() {}                              <- constructor Shop.Shop
    @Override
    public <T> List<T> items() { int local = 1; }   <- method Shop.items
    enum Size {                            <- enum Shop.Size +2
        SMALL                              <- constant Size.SMALL
    }
}
record Pair(int a) {}                      <- class Pair
""",
    "Shop.cs": """
using System;
namespace Shops {                          <- namespace Shops +7
    public class Cart {                    <- class Shops.Cart +5
        const int Limit = 5;               <- constant Cart.Limit
        public int Size { get; set; }      <- property Cart.Size
        [Obsolete]
        public async Task<int> Total() => 1;   <- method Cart.Total
    }
}
""",
    "shop.rb": """
require "json"
module Shop                                <- module Shop +8
  LIMIT = 5                                <- constant Shop.LIMIT
  class Cart < Base                        <- class Shop.Cart +5
    attr_reader :size                      <- property Cart.size
    def self.make; end                     <- method Cart.make
    def empty?                             <- method Cart.empty? +1
    end
  end
end
""",
    "shop.php": """
<?php
use Other\\Thing;
define('LIMIT', 5);                        <- constant LIMIT
trait Priced {}                            <- trait Priced
final class Cart {                         <- class Cart +3
    const SMALL = 1;                       <- constant Cart.SMALL
    public static function make() {}       <- method Cart.make
}
function ship() {}                         <- function ship
""",
    "Shop.kt": """
import shop.Other
const val LIMIT = 5                        <- constant LIMIT
interface Priced { fun price(): Int }      <- interface Priced, method Priced.price
data class Cart(val size: Int) {           <- class Cart +4, property Cart.size
    suspend fun total(): Int {             <- method Cart.total +2
        val local = 1
    }
}
fun String.shout() = uppercase()           <- function shout
""",
    "Shop.swift": """
import Foundation
protocol Priced {                          <- interface Priced +2
    func price() -> Int                    <- method Priced.price
}
struct Cart {                              <- struct Cart +3
    var size = 0                           <- property Cart.size
    init() { let local = 1 }               <- constructor Cart.init
}
extension Cart {                           <- extension Cart +2
    func total() -> Int { 1 }              <- method Cart.total
}
typealias Id = String                      <- type Id
""",
    "shop": """#!/usr/bin/env bash
readonly LIMIT=5                           <- constant LIMIT
ship-all() {                               <- function ship-all +2
  local count=1
}
function pack { :; }                       <- function pack
""",
    "shop.md": """
# Shop                                     <- heading Shop +7
## Install ##                              <- heading Shop.Install +3
```sh
# no heading
```
Use                                        <- heading Shop.Use +2
---
Text.
# Licence                                  <- heading Licence
""",
}


def source_of(sample):
    return "\n".join(line.partition(" <- ")[0].rstrip() for line in sample.split("\n"))


def expected_of(sample):
    lines = enumerate((line.partition(" <- ")[2] for line in sample.split("\n")), 1)
    return [(number, note) for number, notes in lines if notes for note in notes.split(", ")]


def described(symbol):
    name = ".".join(filter(None, [symbol["parent"], symbol["name"]]))
    more = symbol["end_line"] - symbol["line"]
    return symbol["line"], f"{symbol['kind']} {name}" + (f" +{more}" if more else "")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    files = {name: source_of(sample) for name, sample in SAMPLES.items()}
    return write_tree(tmp_path_factory.mktemp("samples"), files)


@pytest.mark.simple
def test_every_language_has_a_sample(samples):
    assert {grammar_of(name, samples) for name in SAMPLES} == set(GRAMMARS)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_definitions_are_listed_and_nothing_else(call, samples, name):
    symbols = call("list_symbols", file=samples / name)["symbols"]
    assert list(map(described, symbols)) == expected_of(SAMPLES[name])


@pytest.mark.simple
@pytest.mark.parametrize("name", SAMPLES)
def test_what_is_listed_can_be_found_and_read(samples, name):
    file = samples / name
    for symbol in call_function("list_symbols", file=file)["symbols"]:
        read = call_function("read_file", file=file, symbol=symbol["name"])
        assert symbol["name"] in read["content"]
        if symbol["kind"] != "extension":
            found = call_function("find_definition", name=symbol["name"], path=file)["matches"]
            assert symbol["line"] in [match["line"] for match in found], symbol


@pytest.mark.simple
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_file_saved_another_way_has_the_same_symbols(samples, tmp_path, name, encoding, end):
    write_tree(tmp_path, {name: source_of(SAMPLES[name]).replace("\n", end).encode(encoding)})
    saved, clean = (call_function("list_symbols", file=f / name) for f in (tmp_path, samples))
    assert saved == clean


@pytest.mark.parametrize(
    ("name", "text", "signature"),
    [
        (
            "a.py",
            "def f(\n    a,\n    b=2,\n) -> int:\n    # Why.\n    pass\n",
            "def f( a, b=2, ) -> int:",
        ),
        ("a.ts", "export const f = async (a: T) => {\n};\n", "export const f = async (a: T) =>"),
        ("a.c", "static int\nf(void)\n{\n}\n", "static int f(void)"),
        ("a.c", "#define f(a) \\\n  (a)\n", "#define f(a)"),
        ("a.java", "@A(1)\npublic class f extends B {\n}\n", "public class f extends B"),
    ],
)
def test_a_signature_is_the_definition_up_to_its_body(call, tmp_path, name, text, signature):
    [symbol] = call("list_symbols", file=write_tree(tmp_path, {name: text}) / name)["symbols"]
    assert symbol["signature"] == signature


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def first():\n    pass\n\ndef broken(:\n    x = = 1\n\ndef last():\n    pass\n"),
        (
            "a.c",
            "int first(void)\n{\n}\nint broken(void)\n{\n\tif ((( {\n}\nint last(void)\n{\n}\n",
        ),
        ("a.js", "function first() {}\nlet = = ;\nfunction last() {}\n"),
    ],
)
def test_a_file_with_syntax_errors_gives_what_it_can(call, tmp_path, name, text):
    symbols = call("list_symbols", file=write_tree(tmp_path, {name: text}) / name)["symbols"]
    assert {"first", "last"} <= {symbol["name"] for symbol in symbols}


@pytest.mark.simple
@settings(max_examples=150)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.integers(20, 900),
    st.integers(0, 99),
    st.binary(max_size=3),
)
@example("Shop.cs", 79, 34, b"")
def test_no_damage_to_a_file_fails_the_parser(tmp_path_factory, name, cut, size, junk):
    text = source_of(SAMPLES[name]).encode()
    text = text[:cut] + junk.replace(b"\0", b"") + text[cut + size :]
    folder = write_tree(tmp_path_factory.getbasetemp() / "damaged", {name: text})
    for symbol in call_function("list_symbols", file=folder / name)["symbols"]:
        assert symbol["name"] and 1 <= symbol["line"] <= symbol["end_line"] <= text.count(b"\n") + 1


@pytest.mark.mcp
def test_a_long_list_is_paged(mcp, tmp_path):
    text = "".join(f"#define REGISTER_{n} {n}\n" for n in range(2_000))
    pages = all_pages(
        mcp, "list_symbols", "symbols", file=write_tree(tmp_path, {"a.h": text}) / "a.h"
    )
    assert len(pages) > 1 and max(map(size_of, pages)) <= 40_000
    listed = [(symbol["name"], symbol["line"]) for page in pages for symbol in page]
    assert listed == [(f"REGISTER_{n}", n + 1) for n in range(2_000)]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [("a.lua", "function f() end", "No parser covers"), ("a.py", "#" * 4_000_001, "too big")],
    ids=["lua", "big"],
)
def test_a_file_that_cannot_be_parsed_names_another_tool(call, tmp_path, name, text, advice):
    error = call("list_symbols", file=write_tree(tmp_path, {name: text}) / name)["error"]
    assert advice in error and "search_content" in error


@pytest.mark.simple
def test_the_cache_drops_the_least_used_symbols():
    cache, parsed = SymbolCache(10), []
    for key in "abacab":
        cache.get(key, lambda key=key: parsed.append(key) or [key] * 4)
    assert parsed == ["a", "b", "c", "b"]

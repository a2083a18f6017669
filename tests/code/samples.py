"""A sample of each language, with what each of its lines defines."""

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
(low, *rest) = first = 1, 2                <- variable low, variable rest, variable first
class Reply:                               <- class Reply +7
    kind = None                            <- property Reply.kind
    def reset(self):                       <- method Reply.reset +2
        self.status = self.kind = other.size = 0
        self.was_reset = True              <- property Reply.was_reset
    def __init__(self):                    <- method Reply.__init__ +2
        self.status: int = 200             <- property Reply.status
        self.x, self.y = 0, 0              <- property Reply.x, property Reply.y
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
exports.RATES = [1, 2];                    <- constant RATES
const { join } = require("path");
class Till {                               <- class Till +6
  constructor() {                          <- method Till.constructor +3
    this.cash = 0;                         <- property Till.cash
    this.open = () => {};                  <- method Till.open
  }
  #count() {}                              <- method Till.#count
}
describe("A till", () => {                 <- test A till +4
  it.each([1])(`opens with %s`, async () => { <- test A till.opens with %s +2
    const local = 1;
  });
});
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
declare function outside(): void;          <- function outside
export abstract class Cart<T> {            <- class Cart +2
  private add(item: T): void {}            <- method Cart.add
}
export const { useGet, add: useAdd } = api; <- constant useGet, constant useAdd
const [one, { two = 2, ...others }] = all; <- constant one, constant two, constant others
class Till {                               <- class Till +7
  constructor(private cash: number, size) {} <- method Till.constructor, property Till.cash
  get(key: string): string
  get(key: any) {}                         <- method Till.get
  route<                                   <- method Till.route +2
    Path extends string
  >(path: Path) {}
}
type Options = { strict: boolean };        <- type Options, property Options.strict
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
type Cart[T any] struct{ size int }        <- struct Cart, property Cart.size
type Priced interface {                    <- interface Priced +2
	Price() int                            <- method Priced.Price
}
func (c *Cart[T]) Add(item T) {            <- method Cart.Add +2
	var local int
}
func New() {}                              <- function New
type Till struct {                         <- struct Till +3
	Cart[int]
	cash, coins int                           <- property Till.cash, property Till.coins
}
var run = func() { var local int }         <- variable run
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
extern "C" {
    pub fn ring(times: u32);               <- function ring
}
cfg_runtime! {
    pub fn spawn() {}                      <- function spawn
}
pub struct Till {                          <- struct Till +2
    pub(crate) cash: u32,                  <- property Till.cash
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
	int a;                                    <- property cart_t.a
} cart_t;                                  <- type cart_t
typedef STACK_OF(cart) carts;              <- type carts
typedef int (*visit_fn)(int);              <- type visit_fn
struct wire { int a; } __packed;           <- struct wire, property wire.a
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
struct till {                              <- struct till +3
	struct till *next, *last;                 <- property till.next, property till.last
	void (*open)(int);                        <- property till.open
};
""",
    "shop.h": """
SHOP_NAMESPACE_BEGIN
namespace shop {                           <- namespace shop +12
template <typename T>
class SHOP_EXPORT Cart : public Base {     <- class shop.Cart +5
 public:
  void declared();
  SHOP_ALWAYS_INLINE int size() const LOCKED(mu) { return 1; }   <- method Cart.size
  bool operator==(const Cart&) const { return true; }            <- method Cart.operator==
};
int Till::*field() { return 0; }           <- function shop.field
using Id = int;                            <- type shop.Id
template <typename T>
const T& Cart<T>::first() { return a; }    <- method Cart.first
}
struct Priced {                            <- struct Priced +3
  virtual int price() const = 0;           <- method Priced.price
  int cents = 0;                           <- property Priced.cents
};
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
record Pair(int a) {}                      <- class Pair, property Pair.a
class Adapters {                           <- class Adapters +4
    static final Adapter URL = new Adapter() { <- constant Adapters.URL +2
        Object read() { int local; }       <- method URL.read
    };
}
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
record Pair(int Left);                     <- class Pair, property Pair.Left
class Till : IOpen {                       <- class Till +2
    void IOpen.Open() {}                   <- method Till.Open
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
Shop::RATE = 2                             <- constant Shop.RATE
class Till                                 <- class Till +3
  def cash=(value); end                    <- method Till.cash=
  def [](index); end                       <- method Till.[]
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
class Till {                               <- class Till +4
    function __construct(                  <- method Till.__construct +2
        private int $cash, $size           <- property Till.cash
    ) {}
}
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
class Till {                               <- class Till +4
    companion object Factory {             <- class Till.Factory +2
        fun make() = Till()                <- method Factory.make
    }
}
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
protocol Store {                           <- interface Store +3
    associatedtype Item: Priced            <- type Store.Item
    subscript(index: Int) -> Item { get }  <- method Store.subscript
}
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
    "shop.d.ts": """
export declare const VERSION: string;      <- constant VERSION
export function open(name: string): Till   <- function open
export function open(id: number): Till     <- function open
declare class Till {                       <- class Till +2
  count(): number;                         <- method Till.count
}
declare module "shop/cart" {               <- namespace shop/cart +2
  let size: number;                        <- variable shop/cart.size
}
""",
    "Cart.vue": """
<template>
  <button @click="add(1)">function fake() {}</button>
</template>
<!-- <script>function old() {}</script> -->
<script setup lang="ts" generic="T extends Array<string>">
const total = ref(0)                       <- constant total
function add(n: number) {                  <- function add +2
  total.value += n
}
</script>
""",
    "Cart.svelte": """
<script module>
  export const LIMIT = 5;                  <- constant LIMIT
</script>
<p>{count}</p>
<script>
  let { count } = $props();                <- variable count
</script>
""",
    "shop.json": """
{
  "scripts": {                             <- key scripts +2
    "test:unit": "vitest"                  <- key scripts.test:unit
  },
  "files": [{ "path": "a" }]               <- key files, key files.path
}
""",
    "shop.yaml": """
jobs:                                      <- key jobs +3
  "build all":                             <- key jobs.build all +2
    steps:                                 <- key build all.steps +1
      - run: make                          <- key steps.run
# What starts them.
on: {push: main}                           <- key on, key on.push
""",
    "shop.toml": """
name = "shop"                              <- key name
[tool.ruff]                                <- key tool.ruff +1
lint.select = ["E"]                        <- key lint.select

# One for each program.
[[bin]]                                    <- key bin +1
path = { from = "src" }                    <- key bin.path, key path.from
""",
}


def source_of(sample):
    return "\n".join(line.partition(" <- ")[0].rstrip() for line in sample.split("\n"))


def expected_of(sample):
    lines = enumerate((line.partition(" <- ")[2] for line in sample.split("\n")), 1)
    return [(number, note) for number, notes in lines if notes for note in notes.split(", ")]

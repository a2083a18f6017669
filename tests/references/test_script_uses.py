"""TypeScript and JavaScript: both kinds of module, aliases, generics and callbacks."""

import pytest

from helpers import call_function
from references.marked import assert_marked, write_project

pytestmark = pytest.mark.simple

PROJECT = """
--- tsconfig.json
{ // A comment.
  "compilerOptions": {"baseUrl": ".", "paths": {"#app/*": ["app/*"]}} }
--- packages/core/package.json
{"name": "@shop/core", "main": "dist/index.js"}
--- packages/core/src/index.ts
export * from "./store.js"  // => @h:import
export { format as pretty } from "./text"  // => @b:import
--- packages/core/src/text.ts
export function format(a: string): string
export function format(a: any) { return "format" }
--- packages/core/src/store.ts
export interface Saver { save(): void }
export interface Options { retries?: number }
export class Store implements Saver {  // => @c:subclass
  #secret = 1
  constructor(private options: Options = {}) {}
  save() { return this.#secret }  // => @g:other
  again() { return this.options.retries }  // => @i:other
  static async open(): Promise<Store> { return new Store({ retries: 2 }) }  // => @i:write => @j
}
export class Image { save() {} }  // ~> @c:subclass
export const log: Saver = { save() {} }  // => @c:subclass
export interface Route {
  <T>(path: T): void

  <T>(path: T, handler: (store: Store) => void): void
}
--- app/button.tsx
export default function Button() { return <button /> }
--- app/main.tsx
import { Store, Image, Saver, Route, pretty as show } from "@shop/core"  // => @b:import
import * as core from "@shop/core"
import Knob from "#app/button"  // => @d:import

export async function run(stores: Store[], saver: Saver, route: Route, anything) {
  const store = await Store.open()
  store.save()  // => @a
  new Image().save()
  saver.save()  // ~> @a
  anything.save()  // ~> @a
  stores.filter(Boolean).forEach((each) => each.save())  // => @a
  route("/", (given) => given.save())  // => @a
  const { save } = store  // => @a:other
  const byName = new Map<string, Image>()
  byName.get("a")?.save()
  show("a")  // => @b
  core.pretty("a")  // => @b
  const tip = <show title={show} />  // => @b:other
  const format = () => 1
  format()
  return <Knob />  // => @d
}
--- app/view.vue
<template><p :title="pretty('a')" /></template>  <!-- => @b -->
<script setup>
import { pretty } from "@shop/core"  // => @b:import
import { Store } from "../packages/core/src/store"  // => @h:import
new Store().save()  // => @a => @j
</script>
--- app/globals.d.ts
declare namespace Host { function boot(): void }
--- app/start.ts
Host.boot()  // ~> @l
--- old/legacy.js
function parse(text) { return JSON.parse(text) }
function Queue() {}
Queue.prototype.push = function () {}
Queue.prototype.fill = function () { this.push() }  // => @f
module.exports = { parse, Queue }  // => @e:import
--- old/db.js
function connect() {}
module.exports = connect  // => @k:other
--- old/user.js
const legacy = require("./legacy")
const { parse: read, Queue } = require("./legacy")  // => @e:import
const open = require("./db")  // => @k:import
legacy.parse("a")  // => @e
read("a")  // => @e
open()  // => @k
let queue
queue = new Queue()
queue.push(1);  // => @f
[].push(1)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("a", "Store.save", ""),
        ("b", "format", ""),
        ("c", "Saver", "subclass"),
        ("d", "Button", ""),
        ("e", "legacy.parse", ""),
        ("f", "Queue.push", ""),
        ("g", "Store.secret", ""),
        ("h", "packages/core/src/store.ts", ""),
        ("i", "Options.retries", ""),
        ("j", "Store.constructor", ""),
        ("k", "connect", ""),
        ("l", "Host.boot", ""),
    ],
)
def test_the_marked_lines_are_the_uses(project, label, name, kind):
    assert_marked(call_function, project, label, name, kind=kind)

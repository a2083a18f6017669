// Times fff on a tree. Each line of stdin is a JSON list [method, query, options], and is
// answered by one line: the seconds that the call took in this process.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [entry, basePath] = process.argv.slice(2);
const { FileFinder } = await import(pathToFileURL(entry));

function unwrap(result) {
  if (!result.ok) throw new Error(result.error);
  return result.value;
}

const finder = unwrap(FileFinder.create({ basePath }));
if (!unwrap(await finder.waitForIndexReady(60_000))) throw new Error("fff did not get ready");
console.log("ready");

for await (const line of createInterface({ input: process.stdin })) {
  const [method, query, options] = JSON.parse(line);
  const started = performance.now();
  unwrap(finder[method](query, options));
  console.log((performance.now() - started) / 1000);
}
finder.destroy();

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { REPOSITORY } from "./support/scratch.ts";

const read = (path) => readFileSync(join(REPOSITORY, path), "utf8");
const FILES = ["src", "runner", "tools"].flatMap((top) =>
  readdirSync(join(REPOSITORY, top), { recursive: true }).map((path) => join(top, path))
).filter((path) => /\.\w+$/.test(path));
const SOURCES = FILES.filter((path) => /\.tsx?$/.test(path));

/** Each import of a module, static, late or of types alone, as the two files. */
function importsOf(file, text) {
  return ts.preProcessFile(text).importedFiles.filter(({ fileName }) => /^\..*\.tsx?$/.test(fileName))
    .map(({ fileName }) => [file, join(dirname(file), fileName)]);
}

/** A cycle among the folders of any one folder, where that folder's own files count as one more. */
function findCycle(imports) {
  const edges = new Map();
  for (const pair of imports) {
    const [from, to] = pair.map((file) => dirname(file).split("/"));
    const depth = [...from, undefined].findIndex((name, index) => name !== to[index]);
    if (depth < 0) continue;
    const [importer, imported] = [from, to].map((names) => [...names, "*"].slice(0, depth + 1).join("/"));
    edges.set(importer, (edges.get(importer) ?? new Map()).set(imported, pair.join(" imports ")));
  }
  const cleared = new Set();
  function visit(folder, path) {
    const start = path.findIndex((step) => step.folder === folder);
    if (start >= 0) return path.slice(start).map(({ why }) => why);
    for (const [next, why] of cleared.has(folder) ? [] : edges.get(folder) ?? []) {
      const cycle = visit(next, [...path, { folder, why }]);
      if (cycle) return cycle;
    }
    cleared.add(folder);
  }
  return [...edges.keys()].map((folder) => visit(folder, [])).find(Boolean);
}

const IMPORTS = SOURCES.flatMap((file) => importsOf(file, read(file)));

Deno.test("the folders form no cycle", () => {
  assert.equal(findCycle(IMPORTS)?.join("\n"), undefined);
});

Deno.test("an import of a type, a late one and one of a parent folder each count towards a cycle", () => {
  for (
    const [file, text] of [
      ["src/plan/new.ts", 'import type { Project } from "../project/project.ts";'],
      ["src/git/new.ts", 'const late = () => import("../../runner/autobuild.ts");'],
      ["src/workspace/sandbox/new.ts", 'export type { Workspace } from "../workspace.ts";'],
    ]
  ) assert.ok(findCycle([...IMPORTS, ...importsOf(file, text)]), text);
});

Deno.test("the page on the architecture names every folder", () => {
  const page = read("docs/architecture.md");
  assert.deepEqual([...new Set(FILES.map(dirname))].filter((folder) => !page.includes(`\`${folder}/\``)), []);
});

Deno.test("a type's name has one meaning", () => {
  const names = SOURCES.flatMap((file) => read(file).match(/(?<=^(export )?(interface|type|class) )\w+/gm) ?? []);
  assert.deepEqual(names.filter((name, index) => names.indexOf(name) !== index), []);
});

Deno.test("deno.json and package.json agree on the version and the licence", () => {
  const [deno, npm] = ["deno.json", "package.json"].map((file) => JSON.parse(read(file)));
  assert.deepEqual([deno.version, deno.license], [npm.version, npm.license]);
});

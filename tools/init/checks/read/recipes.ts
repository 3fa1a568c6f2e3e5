import { posix } from "node:path";
import { mappingOf, type ProjectFolder, textsOf } from "./project_folder.ts";

/** Commands by name: a manifest's scripts, or a Makefile's targets. */
export type Recipes = Map<string, string>;

const PACKAGE_RUNNER = /\b(npm|pnpm|yarn|bun|deno|nr|run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna)\b|--run\b/;
const ACROSS_PACKAGES =
  /\b(turbo|nx|lerna|workspaces?)\b|\s(-r|-w|-ws|-F|--recursive|--filter|--prefix|-C|--cwd|--dir)\b/;
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
export const JUSTFILES = ["justfile", "Justfile", ".justfile"];

export function scriptsIn(folder: ProjectFolder, ...manifests: string[]): Recipes {
  return new Map(manifests.flatMap((manifest) => {
    const data = folder.data(manifest);
    return Object.entries({ ...mappingOf(data.scripts), ...mappingOf(data.tasks) }).map(([name, entry]) => {
      const { command, dependencies } = mappingOf(entry);
      const before = textsOf(dependencies).map((other) => `deno task ${other}`);
      return [name, [...before, ...textsOf(command ?? entry)].join("\n")];
    });
  }));
}

/** The rules of a Makefile or a justfile, with plain variables filled in. What a rule needs first is its first line. */
export function rulesIn(folder: ProjectFolder, runner: "make" | "just"): Recipes {
  const own = folder.read((runner === "make" ? MAKEFILES : JUSTFILES).find((name) => folder.has(name)) ?? "");
  const included = [...own.matchAll(/^-?(?:include|import) +['"]?([\w./-]+)/gm)].map(([, name = ""]) =>
    folder.read(name)
  );
  const text = [own, ...included].join("\n").replace(/\\\n/g, " ");
  const values = new Map([...text.matchAll(/^(\w+) *[:?]*= *(.*)/gm)].map(([, name, value]) => [name, value]));
  const filled = text.replace(
    /\$[({](\w+)[)}]/g,
    (whole, name) => name === "MAKE" ? "make" : values.get(name) ?? whole,
  );
  const rules: Recipes = new Map();
  const rule = /^@?([\w.][^:=#\n]*)::?(?![:=])([^#\n]*).*((?:\n(?:[ \t].*|#.*|ifn?(?:eq|def).*|else.*|endif.*|$))*)/gm;
  for (const [, head = "", needs = "", body = ""] of filled.matchAll(rule)) {
    const names = head.trim().split(/\s+/).slice(0, runner === "just" ? 1 : undefined);
    for (const name of names) rules.set(name, `${rules.get(name) ?? ""}${runner} ${needs}${body}\n`);
  }
  return rules;
}

/**
 * The lines of all that a command may come to run, through scripts, targets and shell files. It errs on the side of
 * too much: any word that names a recipe, on a line with that kind's runner, is followed.
 */
export function reachedBy(command: string, start: ProjectFolder): string {
  const lines: string[] = [];
  const seen = new Set<string>();
  const tables = new Map<string, Recipes>();

  function enter(key: string, text: string, folder: ProjectFolder): void {
    if (seen.has(key)) return;
    seen.add(key);
    for (const line of text.split("\n")) {
      const code = line.replace(/(^|\s)#.*/, "").replace(/\b(echo|printf)\s+("[^"]*"|'[^']*'|[^;&|])*/g, "").trim();
      if (code) follow(code, folder);
    }
  }

  function follow(line: string, folder: ProjectFolder): void {
    lines.push(line);
    const words = line.split(/[\s"';&|()=]+/).map((word) => word.replace(/^(@|(npm|pnpm|yarn|bun):)/, ""));
    const through = (kind: string, inside: ProjectFolder, read: () => Recipes): void => {
      const key = `${kind} ${inside.path}`;
      const recipes = tables.get(key) ?? read();
      tables.set(key, recipes);
      for (const [name, text] of recipes) {
        if (words.some((word) => names(word, name))) enter(`${key} ${name}`, text, inside);
      }
    };
    const moved = /(?:\bcd|\s-C) +([\w./-]+)/.exec(line)?.[1];
    for (const here of moved ? [folder, folder.at(moved)] : [folder]) {
      if (PACKAGE_RUNNER.test(line)) {
        for (const inside of [here, ...ACROSS_PACKAGES.test(line) ? packagesUnder(here) : []]) {
          through("package", inside, () => scriptsIn(inside, "package.json", "deno.json", "deno.jsonc"));
        }
      }
      if (/\bcomposer\b|^@/.test(line)) through("composer", here, () => scriptsIn(here, "composer.json"));
      if (/\bmake\b/.test(line)) through("make", here, () => rulesIn(here, "make"));
      if (/\bjust\b/.test(line)) through("just", here, () => rulesIn(here, "just"));
      for (const file of words.filter((word) => isShellFile(here, word))) {
        enter(posix.join(here.path, file), here.read(file), here);
      }
    }
  }

  enter("", command, start);
  return lines.join("\n");
}

export function packagesUnder(folder: ProjectFolder): ProjectFolder[] {
  return folder.matching(/^(?!.*\b(fixtures?|__fixtures__|templates?|node_modules)\/).+\/package\.json$/)
    .map((manifest) => folder.at(posix.dirname(manifest)));
}

export function isShellFile(folder: ProjectFolder, path: string): boolean {
  // A build tool's wrapper only downloads and starts that tool.
  if (!folder.has(path) || /(mvn|gradle)w$/.test(path)) return false;
  return /\.(ba)?sh$/.test(path) || (!posix.extname(path) && /^#!.*\b(ba|da|z)?sh\b/.test(folder.read(path)));
}

/** A script brings its `pre` and `post` along, and `test:*` names a family. */
function names(word: string, recipe: string): boolean {
  if (word.endsWith("*")) return /\w[:-]\*+$/.test(word) && recipe.startsWith(word.replace(/\*+$/, ""));
  return word !== "" && [word, `pre${word}`, `post${word}`].includes(recipe);
}

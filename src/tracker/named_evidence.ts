import { existsSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { ownKind } from "../gates/own_paths.ts";
import { nulSeparated, openGit } from "../git/git.ts";
import { MILESTONES } from "../plan/files.ts";
import { OpsError } from "../text/errors.ts";
import type { EvidenceSources } from "./working_copy.ts";

/** Work that a person points at. Paths are absolute, or from the project's root. */
export interface NamedEvidence {
  /** Each must exist, and be neither a plan nor a gate. */
  files?: readonly string[];
  /** Looked for in `files`, or with none in the whole project. */
  symbols?: readonly string[];
}

/** Gives the files that hold the named work, from the project's root, and throws when any of it isn't there. */
export async function findNamed(
  sources: EvidenceSources,
  { files = [], symbols = [] }: NamedEvidence,
): Promise<string[]> {
  const { folder } = sources.copy;
  const refusal = (what: string): OpsError => new OpsError(`${what}, so nothing was changed`);
  const paths = files.map((file) => relative(folder, resolve(folder, file)));
  for (const path of paths) {
    if (path.startsWith("../") || ownKind(path)) throw refusal(`${path} isn't among the project's own work`);
    const isFile = existsSync(join(folder, path)) && statSync(join(folder, path)).isFile();
    if (!isFile) throw refusal(`there is no file ${path || "."}`);
  }
  const found = new Set(paths);
  for (const symbol of symbols) {
    const holders = symbol.trim() === ""
      ? []
      : paths.length > 0
      ? paths.filter((path) => readFileSync(join(folder, path)).includes(symbol))
      : await filesHolding(sources, symbol);
    if (holders.length === 0) throw refusal(`${JSON.stringify(symbol)} isn't in ${paths.join(", ") || "any file"}`);
    for (const path of holders) found.add(path);
  }
  return [...found];
}

async function filesHolding({ project, copy }: EvidenceSources, symbol: string): Promise<string[]> {
  const scope = project.repository ? "--untracked" : "--no-index";
  const search = [
    "grep",
    "--no-recurse-submodules",
    scope,
    "-z",
    "-l",
    "-I",
    "-F",
    "-w",
    "-e",
    symbol,
    "--",
    ".",
    `:!${MILESTONES}`,
  ];
  return nulSeparated((await openGit(copy.folder).attempt(search)).stdout).filter((path) => !ownKind(path));
}

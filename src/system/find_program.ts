import { statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { ifPossible } from "./files.ts";

/** The path of the program that a shell would run for `name`. */
export function findProgram(name: string, searchPath = process.env.PATH ?? ""): string | undefined {
  return searchPath.split(delimiter).filter(Boolean).map((folder) => resolve(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  const stats = ifPossible(() => statSync(path));
  return Boolean(stats?.isFile() && stats.mode & 0o111);
}

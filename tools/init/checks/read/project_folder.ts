import { join, posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { ifPossible, readIfExists } from "../../../../src/system/files.ts";
import { withLineFeeds } from "../../../../src/text/lines.ts";
import { isMapping, type YamlMapping } from "../../../../src/text/yaml.ts";

/** A folder of a project, as a fresh clone has it: an ignored file isn't there. */
export interface ProjectFolder {
  /** From the project's root, which is `.`. */
  path: string;
  has(...names: string[]): boolean;
  /** Of all that it holds, at any depth. */
  matching(pattern: RegExp): string[];
  /** Empty for a file that is missing or can't be read. */
  read(name: string): string;
  /** The keys of a TOML or JSON file. A broken one has none: its own tool is the one to complain. */
  data(name: string): YamlMapping;
  /** The folder at a path from this one. Outside the project it is empty. */
  at(path: string): ProjectFolder;
}

export function projectFolder(root: string, paths: readonly string[]): ProjectFolder {
  const [known, opened] = [new Set(paths), new Map<string, ProjectFolder>()];
  function open(path: string): ProjectFolder {
    const prefix = path === "." ? "" : `${path}/`;
    let files: string[] | undefined;
    const has = (...names: string[]): boolean =>
      names.some((name) => !name.startsWith("/") && known.has(posix.join(path, name)));
    const read = (name: string): string =>
      withLineFeeds(has(name) && ifPossible(() => readIfExists(join(root, path, name))) || "").replace(/^\ufeff/, "");
    const folder: ProjectFolder = {
      path,
      has,
      read,
      matching(pattern) {
        files ??= paths.filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length));
        return files.filter((file) => pattern.test(file));
      },
      data: (name) => mappingOf(ifPossible(() => (name.endsWith(".toml") ? parseToml : parseJsonc)(read(name)))),
      at(next) {
        const joined = posix.join(path, next, ".").replace(/\/$/, "");
        return opened.get(joined) ?? open(joined);
      },
    };
    opened.set(path, folder);
    return folder;
  }
  return open(".");
}

/** The mapping at a path of keys, or an empty one. */
export function mappingOf(value: unknown, ...keys: string[]): YamlMapping {
  const found = keys.reduce((parent, key) => isMapping(parent) ? parent[key] : undefined, value);
  return isMapping(found) ? found : {};
}

/** The texts of a value that is one text or a list of them. */
export function textsOf(value: unknown): string[] {
  return [value].flat(Infinity as 1).filter((item) => typeof item === "string");
}

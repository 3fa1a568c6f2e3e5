import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml, stringify as writeToml } from "smol-toml";
import { ifPossible } from "../../src/system/files.ts";
import { isMapping, type YamlMapping } from "../../src/text/yaml.ts";

const NPM = `dependencies devDependencies optionalDependencies peerDependencies peerDependenciesMeta bundledDependencies
  overrides resolutions pnpm.overrides packageManager engines name version description keywords author contributors
  license homepage repository bugs funding private publishConfig type main module browser types typings typesVersions
  exports imports bin files sideEffects +workspaces +scripts`;
const CARGO = `dependencies dev-dependencies build-dependencies target patch workspace.dependencies workspace.package
  package.name package.version package.description package.authors package.license package.keywords package.categories
  package.repository package.homepage package.documentation package.readme package.edition package.rust-version
  package.include package.exclude package.metadata +features +workspace.members +bin +example +bench`;
const PYTHON = `project build-system dependency-groups tool.poetry tool.uv.sources tool.uv.dev-dependencies
  tool.pdm.dev-dependencies tool.setuptools tool.flit tool.hatch.build tool.hatch.version`;

/** In each manifest, the keys that say what the package is and needs. Of one with a `+`, only additions count. */
const KEPT_KEYS: Record<string, string> = {
  "package.json": NPM,
  "deno.json": "name version exports imports +workspace +tasks",
  "deno.jsonc": "name version exports imports +workspace +tasks",
  "composer.json": "name version description require require-dev repositories autoload",
  "Cargo.toml": CARGO,
  "pyproject.toml": PYTHON,
};

/** A package manager runs these scripts unasked, and `default` turns on Cargo's features. */
const RUNS_BY_ITSELF = /^(pre|post|(install|dependencies|default)$)/;

/** Where a build file is a program, the text that only declares a dependency. */
const DECLARATIONS: [name: RegExp, text: RegExp][] = [
  [/^pom\.xml$/, /<dependency>[^]*?<\/dependency>|<\/?dependencies>/g],
  [/\.gradle(\.kts)?$/, /^\s*\w*([iI]mplementation|[aA]pi|[cC]ompileOnly|[rR]untimeOnly)[ (][^;{\n]*$/gm],
  [/\.[cf]sproj$/, /<(Package|Project)Reference\b[^>]*\/>|<\/?ItemGroup>/g],
  [
    /^setup\.py$/,
    /\b(install_requires|tests_require)\s*=\s*\[(?:"[^"]*"|'[^']*'|[\s,])*\],?|\bversion\s*=\s*["'][\w.]+["']/g,
  ],
  [/^setup\.cfg$/, /^(install_requires|version)\s*=.*(\r?\n[ \t]+\S.*)*/gm],
  [/^mix\.exs$/, /\{:\w+, "[^{}]*\},?/g],
  [/^(GNU)?[Mm]akefile|\.(mk|cmake)$|^CMakeLists\.txt$|^meson\.build$/, /(?<=\s)-l[\w+]+|\\$/gm],
];

export function isManifest(path: string): boolean {
  return Object.hasOwn(KEPT_KEYS, basename(path));
}

/**
 * A build file as it was, but with the dependencies that it has now. That is `now` itself when nothing else changed, and
 * `undefined` when it is `old` itself. `added` are the change's new files, which a build file may have to list.
 */
export function withNewDependencies(
  path: string,
  { old, now, added }: { old?: string; now: string; added: readonly string[] },
): string | undefined {
  const name = basename(path);
  if (isManifest(path)) return ifPossible(() => mergeManifest(name, old, now));
  const [, declarations] = DECLARATIONS.find(([names]) => names.test(name)) ?? [];
  if (!declarations || old === undefined) return undefined;
  const stemOf = (file: string): string => /([\w-]+)\.(c|cc|cpp|cxx|h|hpp|o)["',]*$/.exec(file)?.[1] ?? "";
  const sources = new Set(added.map(stemOf).filter(Boolean));
  const rest = (text: string): string =>
    text.replace(declarations, " ").split(/[\s()]+/).filter((word) => word && !sources.has(stemOf(word))).join(" ");
  return rest(old) === rest(now) ? now : undefined;
}

function mergeManifest(name: string, old: string | undefined, now: string): string {
  const isToml = name.endsWith(".toml");
  const parse = (text = ""): YamlMapping => (isToml ? parseToml : parseJsonc)(text.replace(/^\ufeff/, "")) ?? {};
  const [merged, wanted] = [parse(old), parse(now)];
  for (const key of KEPT_KEYS[name]?.split(/\s+/) ?? []) {
    carry(merged, wanted, key.replace("+", "").split("."), key.startsWith("+"));
  }
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  if (isDeepStrictEqual(plain(merged), plain(wanted))) return now;
  return isToml ? writeToml(merged) : `${JSON.stringify(merged, null, /^[ \t]+/m.exec(now)?.[0] ?? 2)}\n`;
}

/** Gives `into` the value that `from` has at `path`. */
function carry(
  into: YamlMapping,
  from: YamlMapping,
  [key = "", ...deeper]: readonly string[],
  onlyAdds: boolean,
): void {
  const [old, now] = [into[key], from[key]];
  if (deeper.length > 0) {
    if (isMapping(old) || isMapping(now)) {
      carry(into[key] = isMapping(old) ? old : {}, isMapping(now) ? now : {}, deeper, onlyAdds);
    }
  } else if (onlyAdds && Array.isArray(old) && Array.isArray(now)) {
    const lacks = (list: unknown[]) => (item: unknown) => !list.some((other) => isDeepStrictEqual(item, other));
    const takesAway = old.some(lacks(now)) || now.filter(lacks(old)).some((item) => String(item).startsWith("!"));
    into[key] = takesAway ? old : now;
  } else if (onlyAdds && isMapping(now) && !Array.isArray(old)) {
    const added = Object.entries(now).filter(([name]) => !RUNS_BY_ITSELF.test(name));
    into[key] = { ...Object.fromEntries(added), ...isMapping(old) && old };
  } else if (onlyAdds && old !== undefined) return;
  else if (now === undefined) delete into[key];
  else into[key] = now;
}

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Environment, outputOf } from "../../system/child.ts";
import { digest } from "../../system/digest.ts";
import { homeFolder } from "../../system/environment.ts";
import { ifPossible, isWithin, listFolder, readIfExists, realPath, writeByRename } from "../../system/files.ts";
import type { Registries } from "../network/gateway.ts";
import { type Access, grant, inHome } from "./access.ts";
import { isMac } from "./programs.ts";

/** The settings of package managers, from the home folder, each with the variable that moves it. */
const FILES: Record<string, string | undefined> = {
  ".npmrc": "NPM_CONFIG_USERCONFIG",
  ".config/pip/pip.conf": "PIP_CONFIG_FILE",
  ".config/uv/uv.toml": "UV_CONFIG_FILE",
  ".config/go/env": "GOENV",
  ".condarc": "CONDARC",
  ".asdfrc": "ASDF_CONFIG_FILE",
  ".config/mise/config.toml": "MISE_GLOBAL_CONFIG_FILE",
  ...Object.fromEntries(
    `.yarnrc .yarnrc.yml .config/pnpm/rc .bunfig.toml .pip/pip.conf .config/pypoetry/config.toml .cargo/config.toml
    .cargo/config .gradle/gradle.properties .m2/settings.xml .gemrc .config/conda/.condarc .mambarc
    .config/uv/.python-version .config/mise/config.local.toml .config/mise/settings.toml`.split(/\s+/).map((
      name,
    ) => [name, undefined]),
  ),
};
/** Version managers look for these in the home folder, and in every folder above a project. */
const VERSION_FILES = `.tool-versions mise.toml .mise.toml mise.local.toml .mise.local.toml .nvmrc .node-version
  .python-version .ruby-version .java-version rust-toolchain rust-toolchain.toml`.split(/\s+/);
const SECRET_NAME = String.raw`(?=[\w.-]*(?:auth|token|pass|secret|credential|key|\bpat\b|headers))[\w.-]+`;
const QUOTED_SECRET = new RegExp(
  String.raw`(?<![\w./@-])(${SECRET_NAME}["']?[ \t]*[=: ][ \t]*)("[^"]*"|'[^']*')`,
  "gi",
);
const BARE_SECRET = new RegExp(String.raw`^.*(?<![\w./@-])${SECRET_NAME}[ \t]*[=:][ \t]*[^\s"'].*$`, "gim");
const SECRET_ELEMENT = new RegExp(String.raw`<(${SECRET_NAME})>[^]*?</\1>`, "gi");
const GIVES_A_REGISTRY = /^(.*(regist|index|goproxy|channel|mirror|<url>)|\s*(- *)?https?:).*$/gim;
/** uv and Poetry give each index a table, whose `url` is on a line of its own. */
const INDEX_TABLE = /^\[\[(tool\.(uv|poetry)\.)?(index|source)\]\][^]*?^\s*url\b.*/gm;
const PROXY_SETTING = /^[ \t]*(?:https?[-_]?)?proxy["']?[ \t]*[=: ][ \t]*["']?(\w+:\/\/[^\s"']+).*$/gim;
const ADDRESS = /https?:\/\/[^\s"'<>,|]+/g;
const NAMES_A_REGISTRY =
  /^(npm_config_.*registry|\w+_REGISTRY(_SERVER)?|(PIP|UV)_\w*INDEX\w*|GOPROXY|CARGO_REGISTRIES_\w+_INDEX)$/i;
const QUESTIONS = [["npm", "config", "list", "--json"], ["go", "env", "GOPROXY"], [
  "python3",
  "-m",
  "pip",
  "config",
  "list",
]];

/** How the person's package managers are set. */
export interface ToolSettings extends Registries {
  files: { path: string; text: string; variable?: string }[];
}

export function readToolSettings(env: Environment, root: string, gitConfig: string): ToolSettings {
  const files = settingsFiles(env, root).flatMap(({ path, variable }) => {
    const text = existsSync(path) && ifPossible(() => readIfExists(path));
    return text ? [{ path, text, variable }] : [];
  });
  const inProject = (name: string): string => ifPossible(() => readIfExists(join(root, name))) ?? "";
  const own = [".npmrc", ".yarnrc.yml", ".cargo/config.toml", "uv.toml"].map(inProject);
  const texts = [...files.map(({ text }) => text), ...own].join("\n")
    .replace(/^\s*[#;].*/gm, "");
  const indexes = [texts, inProject("pyproject.toml")].flatMap((text) => text.match(INDEX_TABLE) ?? []);
  const named = Object.entries(env).filter(([name]) => NAMES_A_REGISTRY.test(name)).join("\n");
  let answers: Promise<string[]> | undefined;
  const ask = async (argv: string[]): Promise<string[]> => {
    const { stdout } = await outputOf(argv, { cwd: root, env, timeoutMs: 10_000 });
    return String(stdout).split("\n").filter((line) => /registry"|index|^http/.test(line)).join("\n").match(ADDRESS) ??
      [];
  };
  return {
    files: [...files, {
      path: env.GIT_CONFIG_GLOBAL || join(homeFolder(), ".gitconfig"),
      text: gitConfig,
      variable: "GIT_CONFIG_GLOBAL",
    }],
    registries: [...texts.match(GIVES_A_REGISTRY) ?? [], ...indexes, named].join("\n").match(ADDRESS) ?? [],
    proxy: [...texts.matchAll(PROXY_SETTING)][0]?.[1],
    askTools: () => answers ??= Promise.all(QUESTIONS.map(ask)).then((all) => all.flat()),
  };
}

function settingsFiles(env: Environment, root: string): { path: string; variable?: string }[] {
  const above = (folder: string): string[] =>
    folder === dirname(folder) ? [] : [dirname(folder), ...above(dirname(folder))];
  const fragments = inHome(".config/mise/conf.d", env);
  return [
    ...Object.entries(FILES).map(([name, variable]) => ({
      path: variable && (env[variable] || env[variable.toLowerCase()]) || inHome(name, env),
      variable,
    })),
    ...[
      ...(ifPossible(() => listFolder(fragments)) ?? []).map((name) => join(fragments, name)),
      ...[...new Set([homeFolder(), ...above(root)])].flatMap((folder) =>
        VERSION_FILES.map((name) => join(folder, name))
      ),
    ].map((path) => ({ path })),
  ];
}

/** A token stays only as a reference to a variable that the build is given. The way out is the sandbox's own proxy. */
export function withoutTokens(text: string, given: readonly string[]): string {
  const isGiven = (setting: string): boolean => given.includes(/\$\{(?:env\.)?(\w+)/.exec(setting)?.[1] ?? "");
  return withoutLogins(text).replace(PROXY_SETTING, "")
    .replace(SECRET_ELEMENT, (element) => isGiven(element) ? element : "")
    .replace(QUOTED_SECRET, (setting, name) => isGiven(setting) ? setting : `${name}""`)
    .replace(BARE_SECRET, (line) => isGiven(line) ? line : "");
}

export function withoutLogins(text: string): string {
  return text.replace(/(?<=https?:\/\/)[^/\s"']*@/g, "");
}

/** Copies of the files without their tokens: in the files' own places, or where there are no mounts, named by variables. */
export function showToolSettings(
  { files }: ToolSettings,
  { folder, given }: { folder: string; given: readonly string[] },
): { rules: Access[]; env: Environment } {
  const shown = files.map(({ path, text, variable }) => {
    const plain = variable === "GIT_CONFIG_GLOBAL" ? withoutLogins(text) : withoutTokens(text, given);
    const source = join(folder, digest(plain).slice(0, 12));
    if (!existsSync(source)) writeByRename(source, plain);
    return { path, source, variable, isWhole: plain === text };
  });
  if (isMac) {
    return {
      // No variable moves a version file, so one that has nothing to take out is read where it is.
      rules: grant("read", [
        folder,
        ...shown.flatMap(({ path, variable, isWhole }) => isWhole && !variable ? [path] : []),
      ]),
      env: Object.fromEntries(shown.flatMap(({ variable, source }) => variable ? [[variable, source]] : [])),
    };
  }
  const rules = shown.filter(({ path }) =>
    !isWithin(path, "/dev") && (existsSync(path) || dirname(path) === homeFolder())
  ).flatMap(({ path, source }): Access[] => [
    ...grant("read", [path]).filter(({ kind }) => kind === "link"),
    { kind: "show", path: realPath(path) ?? join(realPath(dirname(path)) ?? "", basename(path)), source },
  ]);
  return { rules, env: {} };
}

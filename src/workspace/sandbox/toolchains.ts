import { type Dirent, existsSync, readdirSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { ifPossible, isWithin, listFolder, resolvedPath } from "../../system/files.ts";
import { type Access, grant, inHome, isEmptied, outermostFirst, ruleFor } from "./access.ts";

/** Where version managers install, from the home folder, and the variables that move them or name other tools. */
const TOOLCHAINS = `.nvm .fnm .local/share/fnm .volta .local/share/mise .local/state/mise .config/mise/tasks .asdf
  .pyenv .local/pipx .local/share/pipx .rustup .sdkman
  miniconda3 anaconda3 miniforge3 micromamba .conda/envs sdk .rbenv .rvm .nodenv .jenv .dotnet .pnpm-global
  .local/share/pnpm/global .nix-profile .config/git/ignore .config/git/attributes`.split(/\s+/);
const NAMES_A_TOOL =
  /^((NVM|FNM|ASDF|SDKMAN|(MISE|ASDF)_DATA|MISE_STATE)_DIR|(VOLTA|RUSTUP|JAVA|ANDROID)_HOME|(PYENV|RBENV|DOTNET)_ROOT|GOROOT|(CONDA|MAMBA_ROOT)_PREFIX|.*(CA_CERTS|CA_BUNDLE|CAINFO|CERT_FILE|CERT_DIR)|PIP_CERT)$/;
/** uv locks these folders even to run what is in them, so only their entries are shown, in a folder it can write to. */
const LOCKED = { UV_PYTHON_INSTALL_DIR: ".local/share/uv/python", UV_TOOL_DIR: ".local/share/uv/tools" };
/** A manager's folders of versions, and how deep in each a version is. One may be a link to a copy made elsewhere. */
const VERSIONS = { versions: 1, "versions/node": 1, toolchains: 1, envs: 1, installs: 2, candidates: 2 };
/** What the programs in a `bin` folder load from beside it. Its other neighbours may be credentials. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "share", "conf", "boot", "pyvenv.cfg"];
/** These mark a folder that is all one installation: Go's, conda's or a JDK. */
const INSTALLATION_MARKS = ["pkg/tool", "conda-meta", "lib/jrt-fs.jar"];

const known = new Map<string, Access[]>();

/** What `PATH` leads to, and what version managers hold. */
export function toolchains(env: Environment, hidden: readonly Access[]): Access[] {
  const managers = [
    ...TOOLCHAINS.map((name) => inHome(name, env)),
    ...Object.entries(env).flatMap(([name, value]) => value && NAMES_A_TOOL.test(name) ? [value] : []),
  ];
  const locked = Object.entries(LOCKED).map(([variable, usual]) => env[variable] || inHome(usual, env));
  const key = JSON.stringify([env.PATH, managers, locked]);
  const home = resolvedPath(homeFolder());
  const isOwn = (path: string): boolean => isAbsolute(path) && !isWithin(home, resolvedPath(path));
  const ordered = outermostFirst(hidden);
  const isHidden = (path: string): boolean => isEmptied(ruleFor(ordered, path));
  function find(): Access[] {
    const searched = (env.PATH ?? "").split(delimiter).filter(isOwn);
    // A link in /usr/local/bin may lead home too. The system's own folders are too large to look through.
    const links = searched.filter((folder) => !/^(\/usr)?\/s?bin$|^\/mnt\//.test(folder))
      .flatMap((folder) => linksIn(folder)).filter((link) => existsSync(link) && isHidden(resolvedPath(link)));
    const versions = managers.filter((path) => existsSync(path)).flatMap((manager) =>
      Object.entries(VERSIONS).flatMap(([name, depth]) => linksIn(join(manager, name), depth))
    ).filter((link) => existsSync(join(link, "bin")));
    const entries = locked.flatMap((folder) =>
      (ifPossible(() => listFolder(folder)) ?? []).filter((name) => !name.startsWith(".")).map((name) =>
        join(folder, name)
      )
    );
    const installed = [...searched.flatMap(withNeighbours), ...links.flatMap(installationOf)];
    const paths = [...new Set([...managers, ...entries, ...installed, ...links, ...versions])].filter((path) =>
      existsSync(path)
    )
      .filter(isOwn);
    return grant("read", paths.filter((path) => isHidden(path) || isHidden(resolvedPath(path))));
  }
  if (!known.has(key)) known.set(key, find());
  return known.get(key) ?? [];
}

/** A program's installation: the `node_modules` that holds it, else the file with what it loads. */
export function installationOf(program: string): string[] {
  const real = resolvedPath(program);
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  return modules ? [modules] : basename(dirname(real)) === "bin" ? withNeighbours(dirname(real)) : [real];
}

function withNeighbours(folder: string): string[] {
  const prefix = dirname(folder);
  // These hold a person's data under the same names.
  if (!/^(conda)?bin$/.test(basename(folder)) || resolvedPath(prefix) === resolvedPath(homeFolder())) return [folder];
  if (basename(prefix) === ".local") return [folder, join(prefix, "lib")];
  const isWhole = INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
  return [folder, ...isWhole ? [prefix] : BESIDE_BIN.map((name) => join(prefix, name))];
}

function linksIn(folder: string, depth = 1): string[] {
  const entries: Dirent[] = existsSync(folder) && ifPossible(() => readdirSync(folder, { withFileTypes: true })) || [];
  return entries.flatMap((entry) =>
    depth > 1 ? linksIn(join(folder, entry.name), depth - 1) : entry.isSymbolicLink() ? [join(folder, entry.name)] : []
  );
}

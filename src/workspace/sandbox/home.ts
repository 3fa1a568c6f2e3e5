import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, normalize } from "node:path";
import type { Environment } from "../../system/child.ts";
import { centralRoot, homeFolder, stateHome } from "../../system/environment.ts";
import { ifPossible, isWithin, listIfExists, realPath, resolvedPath } from "../../system/files.ts";
import { type Access, grant, isEmptied, outermostFirst, ruleFor, type WorktreeLayout } from "./access.ts";
import { isMac } from "./programs.ts";

/** Where version managers install, from the home folder, and the variables that move them or name other tools. */
const TOOLCHAINS = `.nvm .fnm .local/share/fnm .volta .local/share/mise .local/state/mise .asdf .tool-versions
  .pyenv .python-version .local/share/uv/python .local/share/uv/tools .local/pipx .local/share/pipx .rustup .sdkman
  miniconda3 anaconda3 miniforge3 micromamba .conda/envs sdk .rbenv .rvm .nodenv .jenv .dotnet .pnpm-global
  .local/share/pnpm/global .nix-profile .config/git/ignore .config/git/attributes`.split(/\s+/);
const NAMES_A_TOOL =
  /^((NVM|FNM|ASDF|SDKMAN|(MISE|ASDF)_DATA|UV_(PYTHON_INSTALL|TOOL))_DIR|(VOLTA|RUSTUP|JAVA|ANDROID)_HOME|(PYENV|RBENV|DOTNET)_ROOT|GOROOT|(CONDA|MAMBA_ROOT)_PREFIX|.*(CA_CERTS|CA_BUNDLE|CAINFO|CERT_FILE|CERT_DIR)|PIP_CERT)$/;
/** What the programs in a `bin` folder load from beside it. Its other neighbours may be credentials. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "share", "conf", "pyvenv.cfg"];

/** Every home folder, and the folders where services keep their sockets. A build's own home starts empty. */
export function privatePlaces(): Access[] {
  const home = resolvedPath(homeFolder());
  const ofWindows = listIfExists("/mnt").filter((name) => name.length === 1).map((drive) => `/mnt/${drive}/Users`);
  return [
    ...grant("hide", ["/home", "/root", "/Users", ...ofWindows, stateHome()]),
    // Its usual place is in an agent's folder, which has rules of its own.
    ...isWithin(centralRoot(), homeFolder()) ? [] : grant("hide", [centralRoot()]),
    ...home === "/" ? [] : grant("scratch", [homeFolder()]),
    ...isMac ? [] : grant("scratch", ["/tmp", "/var/tmp", "/run"]),
    ...grant("read", ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"]),
  ];
}

const known = new Map<string, Access[]>();

/** What `PATH` leads to, and what version managers hold. */
export function toolchains(env: Environment, hidden: readonly Access[]): Access[] {
  const named = Object.entries(env).flatMap(([name, value]) => value && NAMES_A_TOOL.test(name) ? [value] : []);
  const key = JSON.stringify([env.PATH, named, homeFolder()]);
  const home = resolvedPath(homeFolder());
  const isOwn = (path: string): boolean => isAbsolute(path) && !isWithin(home, resolvedPath(path));
  const ordered = outermostFirst(hidden);
  const isHidden = (path: string): boolean =>
    [path, resolvedPath(path)].some((one) => isEmptied(ruleFor(ordered, one)));
  function find(): Access[] {
    const searched = (env.PATH ?? "").split(delimiter).filter(isOwn);
    // A link in /usr/local/bin may lead home too. The system's own folders are too large to look through.
    const links = searched.filter((folder) => !/^(\/usr)?\/s?bin$|^\/mnt\//.test(folder)).flatMap((folder) =>
      (ifPossible(() => readdirSync(folder, { withFileTypes: true })) ?? []).filter((entry) => entry.isSymbolicLink())
        .map(({ name }) => join(folder, name))
    ).filter((link) => existsSync(link) && isEmptied(ruleFor(ordered, realPath(link) ?? "")));
    const installed = [...searched.flatMap(withNeighbours), ...links.flatMap(installationOf)];
    const paths = [...TOOLCHAINS.map((name) => join(homeFolder(), name)), ...named, ...installed, ...links];
    return grant("read", [...new Set(paths)].filter((path) => existsSync(path) && isOwn(path) && isHidden(path)));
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
  if (basename(folder) !== "bin") return [folder];
  // These hold a person's data under the same names.
  const names = prefix === homeFolder() ? [] : basename(prefix) === ".local" ? ["lib"] : BESIDE_BIN;
  return [folder, ...names.map((name) => join(prefix, name))];
}

/** What variables name in /tmp, and the programs that a command does, are still there to read. The rest is its to write. */
export function namedInTemp(argv: readonly string[], values: readonly string[]): Access[] {
  const inWords = (words: readonly string[]): string[] =>
    words.flatMap((
      word,
    ) => [...word.match(/^\/tmp\/[^/].*/) ?? [], ...word.match(/(?<![\w/.-])\/tmp\/[^\s:;'"]+/g) ?? []]);
  const named = [...inWords(values), ...inWords(argv).filter((path) => /\.(sh|[cm]?[jt]s|py|rb)$|\/bin\//.test(path))];
  const home = realPath(homeFolder());
  return grant(
    "read",
    named.map((path) => normalize(path)).filter((path) =>
      path.startsWith("/tmp/") && path !== "/tmp/" && realPath(path) !== home
    ),
  );
}

/** The sockets that other programs listen on, each covered where `rules` would show it. Read-only doesn't shut one. */
export function coveredSockets(rules: readonly Access[], opened: readonly string[]): Access[] {
  const ordered = outermostFirst(rules);
  const listed = new Set(ifPossible(() => readFileSync("/proc/net/unix", "utf8"))?.match(/(?<= )\/.*/g));
  return [...listed].flatMap((given): Access[] => {
    const path = existsSync(given) && realPath(given);
    const rule = path ? ruleFor(ordered, path) : undefined;
    const isShown = path && !isEmptied(rule) && !(rule && "source" in rule && rule.source !== rule.path) &&
      !isWithin(path, "/dev");
    return isShown && !opened.includes(path) && !opened.includes(dirname(path))
      ? [{ kind: "show", path, source: "/dev/null" }]
      : [];
  });
}

/** Gives the home folder and /tmp contents that last from one command to the next, until the worktree is filled again. */
export function lasting(rule: Access, { scratch }: WorktreeLayout): Access {
  if (rule.kind !== "scratch" || /^\/(run|var\/tmp)$/.test(rule.path)) return rule;
  const source = join(scratch, rule.path === "/tmp" ? "tmp" : "home");
  mkdirSync(source, { recursive: true });
  return { ...rule, source };
}

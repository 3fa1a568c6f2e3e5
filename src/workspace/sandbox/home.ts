import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { centralRoot, homeFolder, stateHome } from "../../system/environment.ts";
import { ifPossible, isWithin, listIfExists, realPath, resolvedPath } from "../../system/files.ts";
import { type Access, grant, isEmptied, outermostFirst, ruleFor, type WorktreeLayout } from "./access.ts";
import { isMac } from "./programs.ts";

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

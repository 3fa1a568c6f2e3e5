import { delimiter } from "node:path";
import { homeFolder } from "../../system/environment.ts";
import { type Access, grant, isWithin, realPath } from "./access.ts";
import type { Invocation } from "./confine.ts";

/** These lead to programs, such as tmux, that would run a command outside the sandbox. */
const NAMES_A_SOCKET = /SOCK|TMUX|DBUS|IPC|NVIM|^(TMPDIR|TMP|TEMP|XDG_RUNTIME_DIR)$/;

/**
 * An empty /tmp, and no desktop session's sockets. What the command or its environment names in /tmp, such as a program
 * or a home, is still there to read.
 */
export function privateTemp({ argv, env }: Invocation): Access[] {
  const values = Object.entries(env).flatMap(([name, value]) => value && !NAMES_A_SOCKET.test(name) ? [value] : []);
  const searched = (env.PATH ?? "").split(delimiter);
  const words = [
    ...argv,
    ...values,
    ...[homeFolder(), argv[0] ?? "", ...searched].flatMap((path) => realPath(path) ?? []),
  ];
  const named = words.flatMap((word) => [
    ...word.match(/^\/tmp\/[^/]+/) ?? [],
    ...word.match(/(?<![\w/.-])\/tmp\/[^/\s:;'"]+/g) ?? [],
  ]);
  const session = env.XDG_RUNTIME_DIR?.startsWith("/run/") ? [env.XDG_RUNTIME_DIR] : [];
  // Not by their real paths: a version manager's folder on PATH is a link.
  const kept = [...new Set([...named, ...searched.filter((path) => session.some((top) => isWithin(path, top)))])];
  return [
    ...grant("scratch", ["/tmp", ...session]),
    ...kept.filter((path) => realPath(path) && !/\/\.\.?$/.test(path)).map((path): Access => ({ kind: "read", path })),
  ];
}

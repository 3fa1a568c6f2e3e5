import { mkdirSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import type { Repository } from "../../git/repository.ts";
import type { Location } from "../../store/locate.ts";
import { type Environment, hasSucceeded, outputOf } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { isWithin, realPath } from "../../system/files.ts";
import { findProgram } from "../../system/find_program.ts";
import { OpsError } from "../../text/errors.ts";
import { type Access, grant, type WorktreeLayout } from "./access.ts";
import { type AgentFolder, standIn, writeInPlace } from "./agent_folders.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import { cacheEnvironment } from "./caches.ts";
import { checkoutAccess, installationOf, worktreeAccess } from "./project_access.ts";
import { seatbeltProfile } from "./seatbelt.ts";

/** These lead to programs, such as tmux, that would run a command outside the sandbox. */
const NAMES_A_SOCKET = /SOCK|TMUX|DBUS|IPC|NVIM|^(TMPDIR|TMP|TEMP|XDG_RUNTIME_DIR)$/;

export interface Invocation {
  argv: readonly string[];
  env: Environment;
}

/** What a confined command works on, and so may reach. */
export interface Confinement {
  project: Location & { repository: Repository };
  worktree: WorktreeLayout;
  writable: readonly string[];
  /** The folder of the package managers' caches. */
  caches: string;
  agent?: { folders: AgentFolder[]; onlyReads: boolean };
}

const isMac = process.platform === "darwin";
const UNCONFINED = { "to run unconfined": "set `sandbox: false` under `runner` in .milestones/config.yml" };
let sandbox: Promise<string> | undefined;

/** Gives the sandbox's program. Throws, with the way out, when commands can't be confined on this machine. */
export function requireSandbox(): Promise<string> {
  return sandbox ??= trySandbox().catch((error) => {
    sandbox = undefined;
    throw error;
  });
}

/** Wraps a command so that it can write only where a build needs to. */
export async function confine(command: Invocation, confinement: Confinement): Promise<Invocation> {
  const program = await requireSandbox();
  const { project, worktree, caches, agent } = confinement;
  const writable = confinement.writable.map((path) => resolve(project.root, path.replace(/^~(?=\/|$)/, homeFolder())));
  for (const folder of [caches, worktree.temp]) mkdirSync(folder, { recursive: true });
  for (const path of writable) if (!realPath(path) && !isWithin(path, "/dev")) mkdirSync(path, { recursive: true });

  const [given = "", ...args] = command.argv;
  // The link that PATH leads to may be in a folder that is hidden.
  const argv = [isAbsolute(given) ? realPath(given) ?? given : given, ...args];
  const rules: Access[] = [
    ...isMac ? [] : privateTemp(command),
    ...grant("read", isAbsolute(given) ? installationOf(given) : []),
    ...grant("write", [...writable, caches, worktree.temp]),
    ...(agent?.folders ?? []).flatMap((folder) => isMac ? writeInPlace(folder) : standIn(folder, worktree)),
    ...checkoutAccess(project),
    ...worktreeAccess(worktree, { onlyReads: agent?.onlyReads ?? false }),
  ];
  const temp = isMac ? worktree.temp : "/tmp";
  return {
    argv: [program, ...sandboxArguments(rules, realPath(worktree.cwd) ?? worktree.cwd), ...argv],
    env: {
      ...command.env,
      ...cacheEnvironment(caches, command.env, writable),
      ...Object.fromEntries(["TMPDIR", "TMP", "TEMP", "CLAUDE_CODE_TMPDIR"].map((name) => [name, temp])),
    },
  };
}

function sandboxArguments(rules: readonly Access[], cwd: string): string[] {
  return isMac ? ["-p", seatbeltProfile(rules)] : bubblewrapArguments(rules, cwd);
}

async function trySandbox(): Promise<string> {
  const program = isMac ? findProgram("sandbox-exec", "/usr/bin") : findProgram("bwrap");
  if (!program) {
    throw new OpsError(`agents can't be confined here: ${isMac ? "sandbox-exec" : "bubblewrap"} isn't installed`, {
      fix: isMac ? undefined : "sudo apt install bubblewrap    (or dnf, pacman, apk)",
      ...UNCONFINED,
    });
  }
  const argv = [program, ...sandboxArguments([], "/"), "/bin/sh", "-c", ":"];
  const { exit, stderr } = await outputOf(argv, { cwd: "/", env: {}, timeoutMs: 30_000 });
  if (hasSucceeded(exit)) return program;
  throw new OpsError(`agents can't be confined here: ${program} doesn't start`, {
    cause: String(stderr).trim(),
    fix: isMac
      ? "start ops outside any other sandbox"
      : "allow unprivileged user namespaces: on Ubuntu with an AppArmor profile for bwrap, in a container by its options",
    ...UNCONFINED,
  });
}

/**
 * An empty /tmp, and no desktop session's sockets. What the command or its environment names in /tmp, such as a program
 * or a home, is still there to read.
 */
function privateTemp({ argv, env }: Invocation): Access[] {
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

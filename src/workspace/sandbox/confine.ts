import { mkdirSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Repository } from "../../git/repository.ts";
import type { Location } from "../../store/locate.ts";
import { type Environment, runChild } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { findProgram } from "../../system/find_program.ts";
import { OpsError } from "../../text/errors.ts";
import { type Access, grant, isWithin, realPath, type WorktreeLayout } from "./access.ts";
import { type AgentFolder, standIn, writeInPlace } from "./agent_folders.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import { cacheEnvironment } from "./caches.ts";
import { privateTemp } from "./private_temp.ts";
import { checkoutAccess, installationOf, worktreeAccess } from "./project_access.ts";
import { seatbeltProfile } from "./seatbelt.ts";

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
  let output = "";
  const exit = await runChild([program, ...sandboxArguments([], "/"), "/bin/sh", "-c", ":"], {
    cwd: "/",
    env: {},
    timeoutMs: 30_000,
    onOutput: (chunk) => output += chunk,
  });
  if (exit.kind === "exited" && exit.code === 0) return program;
  throw new OpsError(`agents can't be confined here: ${program} doesn't start`, {
    cause: output.trim(),
    fix: isMac
      ? "start ops outside any other sandbox"
      : "allow unprivileged user namespaces: on Ubuntu with an AppArmor profile for bwrap, in a container by its options",
    ...UNCONFINED,
  });
}

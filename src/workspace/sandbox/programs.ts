import process from "node:process";
import { hasSucceeded, outputOf } from "../../system/child.ts";
import { findProgram } from "../../system/find_program.ts";
import { OpsError } from "../../text/errors.ts";
import type { Access } from "./access.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import { seatbeltProfile } from "./seatbelt.ts";

export const isMac = process.platform === "darwin";

const UNCONFINED = { "to run unconfined": "set `sandbox: false` under `runner` in .milestones/config.yml" };

let sandbox: Promise<string> | undefined;

/** Gives the sandbox's program. Throws, with the way out, when commands can't be confined on this machine. */
export function requireSandbox(): Promise<string> {
  return sandbox ??= trySandbox().catch((error) => {
    sandbox = undefined;
    throw error;
  });
}

export function requireNsenter(): string {
  const program = findProgram("nsenter") ?? findProgram("nsenter", "/usr/bin");
  if (program) return program;
  throw new OpsError("builds can't have a network of their own here: nsenter isn't installed", {
    fix: "install util-linux",
    "to do without": "set `network: host`",
  });
}

export function sandboxArguments(rules: readonly Access[], cwd: string): string[] {
  return isMac ? ["-p", seatbeltProfile(rules)] : bubblewrapArguments(rules, cwd);
}

async function trySandbox(): Promise<string> {
  const program = isMac ? findProgram("sandbox-exec", "/usr/bin") : findProgram("bwrap");
  if (!program) {
    throw new OpsError(`agents can't be confined here: ${isMac ? "sandbox-exec" : "bubblewrap"} isn't installed`, {
      fix: isMac ? undefined : "sudo apt install bubblewrap\nor the same with dnf, pacman or apk",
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

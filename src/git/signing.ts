import { basename, join } from "node:path";
import type { Environment } from "../system/child.ts";
import { readIfExists, writeByRename } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { type Git, outputLines } from "./git.ts";

/** A key that needs a touch says nothing, and only waits. */
const UNATTENDED_MS = 15_000;
const ATTENDED_MS = 5 * 60_000;
/** Git takes no arguments for its signer, and gpg's agent would ask on any screen that it knows of. */
const GPG_WITHOUT_PROMPT = '#!/bin/sh\nexec "$OPS_GPG" --batch --pinentry-mode error "$@"\n';

export interface Signing {
  stateFolder: string;
  /** Whether a person is there to type a passphrase. */
  mayPrompt: boolean;
}

/** As `commitTree`, signed as the person's git settings say. */
export async function signedCommit(
  git: Git,
  tree: string,
  { parents, message, ...signing }: { parents: readonly string[]; message: string } & Signing,
): Promise<string> {
  const { args, env } = signing.mayPrompt ? { args: [], env: {} } : await withoutPrompts(git, signing);
  const { code, stdout, stderr } = await git.attempt(
    [...args, "commit-tree", "-S", tree, ...parents.flatMap((parent) => ["-p", parent])],
    { input: message, env, timeoutMs: signing.mayPrompt ? ATTENDED_MS : UNATTENDED_MS },
  );
  if (code === 0) return stdout.trim();
  throw new OpsError(`cannot sign a commit${signing.mayPrompt ? "" : " without a prompt"}`, {
    "git says": lastLines(stderr),
    fix:
      "set user.signingkey to a key that needs no passphrase or touch, or that stays unlocked in ssh-agent or gpg-agent",
    or: "take `sign` out of `commit` in .milestones/config.yml",
  });
}

async function withoutPrompts(git: Git, { stateFolder }: Signing): Promise<{ args: string[]; env: Environment }> {
  const named = await git.attempt(["config", "--path", "--get-regexp", "^gpg\\.(openpgp\\.)?program$"]);
  const program = outputLines(named.stdout).at(-1)?.replace(/^\S+ /, "") ?? "gpg";
  const env = { SSH_ASKPASS_REQUIRE: "never", GPG_TTY: "", DISPLAY: "", WAYLAND_DISPLAY: "", OPS_GPG: program };
  if (!/^gpg2?$/.test(basename(program))) return { args: [], env };
  const wrapper = join(stateFolder, "gpg-without-prompt");
  if (readIfExists(wrapper) !== GPG_WITHOUT_PROMPT) writeByRename(wrapper, GPG_WITHOUT_PROMPT, { mode: 0o755 });
  return { args: ["-c", `gpg.openpgp.program=${wrapper}`], env };
}

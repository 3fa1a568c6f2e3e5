import { oneLine } from "../text/plain.ts";
import { type Git, openGit } from "./git.ts";
import { type GitUser, gitUser } from "./git_user.ts";

export interface Identity extends GitUser {
  /** How claims name this person: `Mia Roy (mia)`. */
  handle: string;
}

export async function identityOf(git: Git): Promise<Identity> {
  const { name, email } = await gitUser(git);
  const user = email?.split("@")[0];
  const handle = name && user ? `${name} (${user})` : name ?? user ?? (process.env.USER || "anon");
  return { name, email, handle: oneLine(handle).replaceAll("`", "'") };
}

/** Who ops commits as, even on a machine where nobody has set a name. */
export function committerOf({ name, email }: Identity): { name: string; email: string } {
  return { name: name ?? "autobuild", email: email ?? process.env.EMAIL ?? "autobuild@localhost" };
}

export function gitConfigFor(identity: Identity): string[] {
  return Object.entries(committerOf(identity)).map(([key, value]) => `user.${key}=${value}`);
}

/** Git that can commit, even on a machine where nobody has set a name. */
export async function gitAsPerson({ git }: { git: Git }): Promise<Git> {
  return openGit(git.cwd, {
    config: gitConfigFor(await identityOf(git)),
    remote: () => git.remote,
    interruption: git.interruption,
  });
}

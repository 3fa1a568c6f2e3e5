import { oneLine } from "../text/plain.ts";
import type { Git } from "./git.ts";
import { gitUser } from "./git_user.ts";

export interface Identity {
  name?: string;
  email?: string;
  /** How claims name this person: `Mia Roy (mia)`. */
  handle: string;
}

export async function identityOf(git: Git): Promise<Identity> {
  const { name, email } = await gitUser(git);
  const user = email?.split("@")[0];
  const handle = name && user ? `${name} (${user})` : name ?? user ?? (process.env.USER || "anon");
  return { name, email, handle: oneLine(handle).replaceAll("`", "'") };
}

/** Git settings that let ops commit on a machine where nobody has set a name. */
export function gitConfigFor(identity: Identity): string[] {
  return [
    `user.name=${identity.name ?? "autobuild"}`,
    `user.email=${identity.email ?? process.env.EMAIL ?? "autobuild@localhost"}`,
  ];
}

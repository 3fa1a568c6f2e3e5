import type { Git } from "./system/git.ts";
import { oneLine } from "./text/plain.ts";

export interface Identity {
  name?: string;
  email?: string;
  /** How claims name this person: `Mia Roy (mia)`. */
  handle: string;
}

export async function identityOf(git: Git): Promise<Identity> {
  const { stdout } = await git.attempt(["config", "--get-regexp", "^user\\.(name|email)$"]);
  const value = (key: string) => [...stdout.matchAll(new RegExp(`^user\\.${key} (.+)`, "gm"))].at(-1)?.[1];
  const [name, email] = [value("name"), value("email")];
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

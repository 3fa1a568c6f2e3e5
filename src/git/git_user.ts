import { join } from "node:path";
import * as z from "zod/mini";
import { homeFolder } from "../system/environment.ts";
import { fileStamp, ifPossible, parseJson, readIfExists, writeByRename } from "../system/files.ts";
import type { Git } from "./git.ts";
import { findRepository } from "./repository.ts";

export interface GitUser {
  name?: string;
  email?: string;
}

const text = z.optional(z.string());
const memoSchema = z.object({ signature: z.string(), user: z.object({ name: text, email: text }) });

/**
 * Git's `user.name` and `user.email`. Asking git takes longer than the rest of a claim, so its answer is kept for as
 * long as every file that could change it is the very same.
 */
export async function gitUser(git: Git): Promise<GitUser> {
  const repository = findRepository(git.cwd);
  const hasOverrides = Object.keys(process.env).some((name) => /^GIT_CONFIG(?!_NOSYSTEM)/.test(name));
  if (!repository || hasOverrides) return (await askGit(git)).user;

  const files = [
    `${process.env.XDG_CONFIG_HOME || `${homeFolder()}/.config`}/git/config`,
    `${homeFolder()}/.gitconfig`,
    `${repository.commonFolder}/config`,
    `${repository.gitFolder}/config.worktree`,
  ];
  const stamps = files.map(fileStamp);
  const signature = [...files, ...stamps].join();
  const memo = join(repository.commonFolder, "ops", "user.json");
  const known = memoSchema.safeParse(parseJson(readIfExists(memo))).data;
  if (known?.signature === signature) return known.user;

  const { user, isPersonal } = await askGit(git);
  // An included file, or the system's, could change without any of these doing so.
  const isPlain = (file: string): boolean =>
    ifPossible(() => !/^\s*\[include/im.test(readIfExists(file) ?? "")) ?? false;
  if (isPersonal && stamps.every(Boolean) && files.every(isPlain)) {
    ifPossible(() => writeByRename(memo, JSON.stringify({ signature, user })));
  }
  return user;
}

async function askGit(git: Git): Promise<{ user: GitUser; isPersonal: boolean }> {
  const { stdout } = await git.attempt(["config", "--show-scope", "--get-regexp", "^user\\.(name|email)$"]);
  const found = ["name", "email"].map((key) =>
    [...stdout.matchAll(new RegExp(`^(\\w+)\\tuser\\.${key} (.+)`, "gm"))].at(-1)
  );
  const isPersonal = found.every((match) => ["global", "local", "worktree"].includes(match?.[1] ?? ""));
  return { user: { name: found[0]?.[2], email: found[1]?.[2] }, isPersonal };
}

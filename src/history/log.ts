import { type Git, outputLines } from "../git/git.ts";

export interface LoggedCommit {
  id: string;
  parents: string[];
  tree: string;
  /** The tokens of its `Claim:` trailers. A squash carries those of many commits, perhaps indented. */
  claims: string[];
  /** Empty for a merge. */
  files: string[];
}

/** The commits of a revision range, newest first. */
export async function readLog(
  git: Git,
  revisions: readonly string[],
  flags: readonly string[] = [],
): Promise<Map<string, LoggedCommit>> {
  const format = ["--format=%x00%H %T %P%n%B%x00", "--name-only", "--no-renames", "--no-show-signature", "--no-color"];
  const output = await git.run(["log", ...format, ...flags, "--stdin"], { input: `${revisions.join("\n")}\n` });
  const log = new Map<string, LoggedCommit>();
  for (const [, header = "", message = "", files = ""] of output.matchAll(/\0(.*)\n([^\0]*)\0([^\0]*)/g)) {
    const [id = "", tree = "", ...parents] = header.trim().split(" ");
    const claims = Array.from(message.matchAll(/^[\s*>]*Claim: (\w+)\s*$/gm), (match) => match[1] ?? "");
    log.set(id, { id, tree, parents, claims, files: outputLines(files) });
  }
  return log;
}

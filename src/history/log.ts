import type { Git } from "../git/git.ts";

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** When it was committed, in epoch milliseconds. */
  time: number;
  author: string;
  email: string;
  subject: string;
  message: string;
  /** What the flags asked for: names, or a patch. Empty for a merge. */
  changes: string;
}

const FORMAT = "--format=%x00%H %T %ct %P%n%an%n%ae%n%B%x00";
const RECORD = /\0(\w+) (\w+) (\d+) (.*)\n([^\n]*)\n([^\n]*)\n([^\0]*)\0([^\0]*)/g;
/** Whatever the person's settings make of a log. */
const PLAIN = ["--no-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-prefix"];

/** The commits of a revision range, newest first unless `flags` say otherwise. */
export async function readLog(
  git: Git,
  revisions: readonly string[],
  { flags = [], paths = [] }: { flags?: readonly string[]; paths?: readonly string[] } = {},
): Promise<Commit[]> {
  const args = ["-c", "core.quotePath=false", "log", FORMAT, ...PLAIN, ...flags, "--stdin", "--", ...paths];
  const output = await git.run(args, { input: `${revisions.join("\n")}\n` });
  return Array.from(output.matchAll(RECORD), (match) => {
    const [, id = "", tree = "", seconds, parents = "", author = "", email = "", message = "", changes = ""] = match;
    const [subject = ""] = message.split("\n", 1);
    const time = Number(seconds) * 1000;
    return { id, tree, parents: parents ? parents.split(" ") : [], time, author, email, subject, message, changes };
  });
}

/** The values of a trailer, the commit's own last. A squash carries those of many commits, indented or quoted. */
export function trailersOf(
  { message }: Pick<Commit, "message">,
  key: "Task" | "Claim" | "Nonce" | "Afresh" | "Reverts",
): string[] {
  if (!message.includes(`${key}: `)) return [];
  // Never the subject, which is a plan's text.
  return Array.from(message.matchAll(new RegExp(`\\n[ \\t*>]*${key}: (.*\\S)`, "g")), ([, value = ""]) => value);
}

/** The tokens of the runners' claims whose work a commit holds. */
export function claimTokens(commit: Pick<Commit, "message">): string[] {
  return trailersOf(commit, "Claim").filter((token) => /^\w+$/.test(token));
}

/** The tokens of every claim in the history of `tips`. */
export async function claimsIn(git: Git, tips: readonly string[]): Promise<Set<string>> {
  return new Set((await readLog(git, tips, { flags: ["--grep=Claim: "] })).flatMap(claimTokens));
}

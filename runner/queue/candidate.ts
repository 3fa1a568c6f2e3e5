import { commitTree, firstOutput } from "../../src/git/git.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { GuardedChange, Submission } from "./land.ts";
import type { Line } from "./line.ts";
import type { Ground } from "./place.ts";

const SUBJECT_LIMIT = 200;

/** A change on top of some ground. With no change, `commit` is that ground itself. */
export interface Candidate extends Ground {
  tree: string;
  conflicts: string[];
  commit: string;
}

type Owned = Pick<Submission, "subtask" | "claim" | "change">;

export async function candidateOn(line: Line, work: Owned, ground: Ground): Promise<Candidate> {
  const [{ change }, { tip, on }] = [work, ground];
  if (change.files.length === 0) return { ...ground, tree: on, conflicts: [], commit: on };
  const own = await commitOn(line, work, change);
  if (on === change.parent) return { ...ground, tree: change.tree, conflicts: [], commit: own };
  const { tree, conflicts } = await line.branch.replay({ commit: own, parent: change.parent }, tip, on);
  const isEmpty = tree === await line.host.objects.resolve(`${on}^{tree}`);
  return { ...ground, tree, conflicts, commit: isEmpty ? on : await commitOn(line, work, { tree, parent: on }) };
}

/** What came between a change and the line, if a candidate can't be made of it. */
export function clashOf(
  { branch }: Line,
  change: GuardedChange,
  { on, commit, conflicts }: Candidate,
): string | undefined {
  if (conflicts.length > 0) {
    return `the change conflicts with work that landed on ${branch.name} meanwhile, in ${conflicts.join(", ")}`;
  }
  const isEmptied = commit === on && change.files.length > 0;
  return isEmptied
    ? `the very same change landed on ${branch.name} meanwhile, so nothing is left of this one`
    : undefined;
}

/** What landed in the files that conflict. */
export async function otherSide(
  { host }: Line,
  { parent }: GuardedChange,
  { on, conflicts }: Candidate,
): Promise<string> {
  if (conflicts.length === 0) return "";
  const theirs = await firstOutput(host.project.git, [
    "diff-tree",
    "-r",
    "-p",
    parent,
    on,
    "--",
    ...conflicts.slice(0, 50),
  ], 16_000);
  return host.secrets.mask(`What landed:\n${theirs}`).slice(0, 8000);
}

export function commitSubject(subtask: Subtask): string {
  return oneLine(details(subtask).title, SUBJECT_LIMIT) || `Build ${fullId(subtask)}`;
}

function commitOn(
  { host }: Line,
  { subtask, claim }: Owned,
  { tree, parent }: Pick<GuardedChange, "tree" | "parent">,
): Promise<string> {
  const { hito, id, token } = claim.current;
  const message = `${commitSubject(subtask)}\n\nTask: ${oneLine(`${hito}/${id}`)}\nClaim: ${token}\n`;
  return commitTree(host.project.git, tree, { parents: [parent], message });
}

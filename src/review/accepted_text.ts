import { shortCommit } from "../git/git.ts";
import { formatChecks } from "../line/evidence.ts";
import { formatDetails } from "../text/errors.ts";
import { clip, shellWord } from "../text/plain.ts";
import type { Accepted } from "./accept.ts";

export function acceptedText(result: Accepted): string {
  const { hito, line, base, merged, approved, checkpoints, committed } = result;
  if (!merged && approved.length + checkpoints.length + committed.length === 0) return `${hito} is accepted already.`;
  const heading = merged
    ? `Accepted ${hito} into ${base} at ${shortCommit(merged)}.`
    : `Accepted ${hito}; ${base} lacks none of its work, so only the approval was recorded.`;
  const publish = result.toPublish === "pull-and-push"
    ? `on ${base}: git pull --no-rebase && git push`
    : `git push ${shellWord(result.remote)} ${shellWord(base)}`;
  return heading + formatDetails({
    checks: merged ? formatChecks(result.checks) : undefined,
    approved: clip(approved.join(", "), 200),
    resolved: checkpoints.join("\n"),
    committed: committed.join("\n"),
    "to publish": result.toPublish ? publish : undefined,
    next: result.hasWorkLeft ? `ops autobuild ${line}` : `ops status  (line ${line} has nothing left to build)`,
  });
}

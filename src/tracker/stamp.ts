import { details } from "../plan/details.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { type Caller, requireCount } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { oneLine } from "../text/plain.ts";
import { type ClaimReply, noSuchSubtask } from "./claim.ts";
import { openForChange } from "./open_milestone.ts";

/** Notes on a `[~]` the pull request that it waits in. */
export async function stampSubtask(
  caller: Caller,
  name: string,
  { id, pullRequest }: { id: string; pullRequest: number },
): Promise<ClaimReply> {
  requireCount("a pull request's number", pullRequest);
  const project = await writableProjectOf(caller);
  const { slug } = (await openForChange(project, name)).milestone;
  return changePlan(project, (draft): ClaimReply => {
    const milestone = findMilestone(draft, slug);
    const subtask = milestone.byId.get(id);
    if (!subtask) return noSuchSubtask("noop:not-found", slug, id);
    if (subtask.state !== "~") {
      const detail = `${slug}/${id} is [${subtask.state}], and only a [~] is stamped: ops milestone end ${slug} ${id}`;
      return { ok: false, result: "noop:subtask-not-tilde", detail };
    }
    const detail = `${slug}/${id} waits in PR #${pullRequest}`;
    if (details(subtask).pullRequests.includes(pullRequest)) {
      return { ok: false, result: "noop:already-stamped", detail };
    }
    const end = subtask.end - (subtask.body.length - subtask.body.trimEnd().length);
    draft.edit(milestone, [{ start: end, end, text: ` \`⏳ PR #${pullRequest}\`` }]);
    return { ok: true, result: project.store.isShared ? "pushed" : "stamped", detail };
  }, { summary: `stamp ${slug} ${oneLine(id, 40)} PR #${pullRequest}` });
}

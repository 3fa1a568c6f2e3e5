import { details } from "../../src/plan/details.ts";
import type { Subtask } from "../../src/plan/milestone.ts";
import { readEach, readPlan } from "../../src/plan/read_plan.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { leaseOf } from "../../src/store/shared/lease_state.ts";
import { releaseSplices } from "../../src/tracker/release.ts";
import type { Host } from "../../src/workspace/host.ts";

/** Frees every claim that was made under a lease, with an entry that says why. Gives their subtasks. */
export function freeClaimsOf(
  { project, identity: { handle } }: Host,
  lease: string,
  reason: string,
): Promise<string[]> {
  const isUnderIt = (subtask: Subtask): boolean =>
    subtask.state === ">" && leaseOf(details(subtask).claim?.token ?? "") === lease;
  return changePlan(
    project,
    (draft) =>
      [...readEach(readPlan(draft).heads.filter(({ text }) => text.includes(lease)))].flatMap((found) => {
        const ids = found.subtasks.filter(isUnderIt).map(({ id }) => id);
        ids.reduce((milestone, id) => {
          const subtask = milestone.byId.get(id);
          return subtask
            ? draft.edit(milestone, releaseSplices(milestone, { subtask, handle, reason }, draft.now))
            : milestone;
        }, found);
        return ids.map((id) => `${found.slug}/${id}`);
      }),
    { summary: `release the claims of lapsed lease ${lease}` },
  );
}

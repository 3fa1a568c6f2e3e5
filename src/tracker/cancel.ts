import { shortCommit } from "../git/git.ts";
import { details } from "../plan/details.ts";
import { addEntry, markSubtask, reread } from "../plan/edit_milestone.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { requireMove } from "../plan/transitions.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { formatDetails, OpsError } from "../text/errors.ts";
import { setFields } from "../text/front_matter.ts";
import { holderOf } from "./claims.ts";
import { openForChange, withHandle } from "./open_milestone.ts";
import { stateBullet, subtaskEntry } from "./subtask_entries.ts";

/** The answer of `ops milestone cancel`. */
export interface Cancelled {
  /** The milestone's slug. */
  hito: string;
  /** The numbers of the subtasks that became `[-]`. */
  cancelled: string[];
  /** The work that cancelling leaves where it is. */
  leftovers: string[];
  /** The commit that took a run's work off the line. */
  revert?: string;
  /** When no revert could land: the subtask that is to take the work off, and why that takes one. */
  removal?: { task: string; line: string; why: string };
}

/** Sets one subtask to `[-]`, or with no `id` the whole milestone and all of it that isn't `[x]`. */
export async function markCancelled(
  caller: Caller,
  name: string,
  options: {
    id?: string;
    reason?: string; /** The subtasks whose code the caller takes care of. */
    seenTo: ReadonlySet<string>;
  },
): Promise<Cancelled> {
  const project = await writableProjectOf(caller);
  const { handle, milestone: { slug } } = await withHandle(project, openForChange(project, name));
  return changePlan(project, (draft) => {
    const milestone = findMilestone(draft, slug);
    const subtask = options.id === undefined ? undefined : findSubtask(milestone, options.id);
    const subtasks = subtask
      ? withFollowUps(milestone, subtask).filter(({ state }) => state !== "-")
      : cancellable(milestone);
    if (subtask && (subtask.state !== "-" || subtasks.length === 0)) requireMove(subtask, "-");
    const leftovers = subtasks.filter(({ id }) => !options.seenTo.has(id)).flatMap(leftoverOf);
    const bullets = [
      `Cancelada por: ${handle}`,
      `Motivo: ${options.reason || "no reason given"}`,
      ...leftovers.map((leftover) => `Código que queda: ${leftover}`),
      stateBullet("-"),
    ];
    const edited = draft.edit(milestone, [
      ...subtasks.flatMap((one) => markSubtask(milestone, one, { state: "-" })),
      subtask
        ? subtaskEntry(milestone, { subtask, bullets }, draft.now)
        : addEntry(milestone, { summary: "hito cancelado", bullets }, draft.now),
    ]);
    // With an `[x]` left, the boxes alone would call it completed.
    if (!subtask) {
      draft.write(edited.file, reread(edited, setFields(edited.frontMatter, { status: "cancelled" })).text);
    }
    return { hito: slug, cancelled: subtasks.map(({ id }) => id), leftovers };
  }, { summary: `cancel  ${[slug, options.id].filter(Boolean).join(" ")} by ${handle}` });
}

/** What a cancelling of subtask `id`, or else of the milestone, came to. */
export function cancelledText(result: Cancelled, id: string | undefined): string {
  const { leftovers, revert, removal } = result;
  return `Cancelled ${result.hito}${id ? `/${id}` : ""}` +
    formatDetails({
      "with its reworks": id && result.cancelled.filter((other) => other !== id).join(", "),
      "code left": leftovers.join("\n"),
      "reverted by": revert && shortCommit(revert),
      ...removal &&
        {
          "not reverted": removal.why,
          added: `${removal.task}, to remove its code`,
          next: `ops autobuild ${removal.line}`,
        },
    });
}

/** A subtask, and the reworks of it that aren't approved. They make no sense without it. */
export function withFollowUps(milestone: Milestone, subtask: Subtask): Subtask[] {
  const follows = (other: Subtask): boolean =>
    other.state !== "x" && other.start > subtask.start && /^Rework \d/.test(details(other).text) &&
    (details(other).after?.some(({ hito, id }) => hito === subtask.hito && id === subtask.id) ?? false);
  return [subtask, ...milestone.subtasks.filter(follows).flatMap((other) => withFollowUps(milestone, other))];
}

/** The subtasks that cancelling a whole milestone would set to `[-]`. */
function cancellable(milestone: Milestone): Subtask[] {
  const subtasks = milestone.subtasks.filter(({ state }) => state !== "x" && state !== "-");
  if (subtasks.length > 0 || milestone.subtasks.length === 0) return subtasks;
  throw new OpsError(`${milestone.slug} is ${milestone.status}, with nothing left to cancel`);
}

function leftoverOf(subtask: Subtask): string[] {
  const { claim, pending } = details(subtask);
  if (subtask.state === "~") return [`${subtask.id} was built${pending ? ` (${pending})` : ""}`];
  return subtask.state === ">" ? [`${subtask.id} was in progress${claim ? ` by ${holderOf(claim)}` : ""}`] : [];
}

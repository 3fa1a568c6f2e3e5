import { lineBranch } from "../history/line_refs.ts";
import { isCancelled, isOpen } from "../plan/milestone.ts";
import { plural, shellWord, shortList } from "../text/plain.ts";
import type { MilestoneWork } from "./locate_work.ts";

const IDS_SHOWN = 10;

export interface Obstacle {
  why: string;
  wayOut: string;
}

/** What keeps a milestone from being accepted, as far as can be told before merging. */
export function obstacleTo({ milestone, pieces, earlier, tips }: MilestoneWork): Obstacle | undefined {
  const [hito, branch] = [shellWord(milestone.slug), lineBranch(milestone.line)];
  if (isCancelled(milestone)) return { why: "it is cancelled", wayOut: "ops review" };
  if (milestone.subtasks.length === 0) return { why: "it has no subtasks", wayOut: `ops milestone add ${hito} <text>` };
  const open = milestone.subtasks.filter(isOpen);
  if (open.length > 0) {
    const ids = shortList(open.map(({ id }) => id), IDS_SHOWN);
    return {
      why: `it has ${plural(open.length, "subtask")} left to build: ${ids}`,
      wayOut: `ops autobuild ${milestone.line}`,
    };
  }
  const [first] = earlier;
  if (first && pieces.some(({ subtask, place }) => subtask.state === "~" || place === "line")) {
    const { slug } = first.milestone;
    return { why: `${slug} comes before it on ${branch}, and isn't accepted`, wayOut: `ops review ${shellWord(slug)}` };
  }
  const lost = pieces.find(({ subtask, place }) => subtask.state === "~" && place === "lost");
  if (!lost) return undefined;
  const { subtask: { id }, named, commit } = lost;
  if (!commit) {
    return {
      why: `${id} landed as ${named}, which this clone doesn't have`,
      wayOut: `in the clone that built it: git push origin ${branch}\nthen here: git fetch origin`,
    };
  }
  return {
    why: `the commit of ${id}, ${named}, is in neither ${branch} nor ${tips.base.name}`,
    wayOut: `merge it into one of them, or approve it where it is: ops milestone done ${hito} ${id}`,
  };
}

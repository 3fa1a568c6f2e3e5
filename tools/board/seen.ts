// An action names what its page showed, and is refused when that is no longer so.
import * as z from "zod/mini";
import type { Gate } from "../../src/gates/gate.ts";
import { readGates } from "../../src/gates/read_gates.ts";
import { currentSituation } from "../../src/line/current_situation.ts";
import { details } from "../../src/plan/details.ts";
import { type Files, milestoneFile, textOf } from "../../src/plan/files.ts";
import { findSubtask } from "../../src/plan/find_milestone.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { readMilestone } from "../../src/plan/read_plan.ts";
import type { Caller } from "../../src/project/caller.ts";
import { type Project, projectOf, readFiles } from "../../src/project/project.ts";
import { locateWork, type Locating, type Work } from "../../src/review/locate_work.ts";
import { type Packet, packetOf } from "../../src/review/packet.ts";
import { digest } from "../../src/system/digest.ts";
import { OpsError } from "../../src/text/errors.ts";
import { spelledName } from "../../src/text/plain.ts";
import { withFollowUps } from "../../src/tracker/cancel.ts";

export const seenSchema = z.object({
  commits: z.array(z.string()),
  subtasks: z.string(),
  terms: z.optional(z.string()),
});

/** The commits that were shown, a digest of the subtasks, and in a review one of the terms for accepting them. */
export type Seen = z.infer<typeof seenSchema>;

/** A command takes a part of a name too, which here would put another milestone in the place of one that has gone. */
export function exactMilestone(files: Files, hito: string): Milestone {
  const milestone = readMilestone(files, hito);
  if (milestone) return milestone;
  const file = milestoneFile(hito);
  const why = textOf(files, file) === undefined ? "is gone" : "has no `name` and `status` front matter";
  throw new OpsError(`${spelledName(files.shown(file))} ${why}, so there is no milestone ${spelledName(hito)}`);
}

export async function exactWork(project: Project, hito: string, options?: Locating): Promise<Work> {
  const situation = await currentSituation(project);
  return locateWork(project, { situation, milestones: [exactMilestone(situation.files, hito)] }, options);
}

export function commitsIn({ subtasks, otherCommits }: Packet): string[] {
  return [...subtasks, ...otherCommits].flatMap(({ commit }) => commit ?? []);
}

/** What the plan says of a milestone, or of one subtask with its reworks. */
export function seenInPlan(milestone: Milestone, id?: string): Seen {
  const subtasks = id === undefined ? milestone.subtasks : withFollowUps(milestone, findSubtask(milestone, id));
  return {
    commits: subtasks.flatMap((subtask) => details(subtask).commit ?? []),
    subtasks: digest(subtasks.map((one) => [one.id, one.state, details(one).commit, details(one).text]).join("\n")),
  };
}

/** As `seenInPlan`, with the commits that git has for it: those by hand too, and whatever a rebase made of them. */
export function seenInReview({ milestones: [milestone] }: Work, packet: Packet): Seen {
  const { base, obstacle, criteria, closingFailure } = packet;
  // Taking work as it is waives every doubt, so the one that was shown must still be the one.
  const terms = digest(JSON.stringify([base, obstacle?.why, criteria, closingFailure]));
  return { ...seenInPlan(milestone as Milestone), commits: commitsIn(packet), terms };
}

export function refuseUnseen(hito: string, seen: Partial<Seen>, now: Partial<Seen>): void {
  const keyOf = ({ commits, subtasks, terms }: Partial<Seen>): string => JSON.stringify([commits, subtasks, terms]);
  if (keyOf(seen) === keyOf(now)) return;
  throw new OpsError(`the work of ${hito} has changed since the page showed it; nothing was changed`, {
    "to go on": "look at it again",
  });
}

/** Throws unless the work is as it was seen. Gives a caller that looks at the plan once more, under the store's lock. */
export async function holdingWork(
  caller: Caller,
  { hito, id, seen }: { hito: string; id?: string; seen: Seen },
): Promise<Project> {
  const project = await projectOf(caller);
  const inPlan = (files: Files): Seen => seenInPlan(exactMilestone(files, hito), id);
  const before = inPlan(await readFiles(project));
  const work = id === undefined ? await exactWork(project, hito, { fetches: true }) : undefined;
  const now = work
    ? seenInReview(work, await packetOf(project, work))
    : inPlan((await currentSituation(project)).files);
  refuseUnseen(hito, seen, now);
  return { ...project, precondition: { check: (files) => refuseUnseen(hito, before, inPlan(files)) } };
}

export function gateShownAs(files: Files, file: string): Gate | undefined {
  return Object.values(readGates(files)).flat().find((gate: Gate) => files.shown(gate.file) === file);
}

/** A checkpoint's text names the commits that it covers, and a human action's holds the question. */
export function seenInGate({ text }: Gate): string {
  return digest(text);
}

export function holdingGate(caller: Caller, { file, seen }: { file: string; seen: string }): Caller {
  function check(files: Files): void {
    const gate = gateShownAs(files, file);
    if (gate && seenInGate(gate) === seen) return;
    throw new OpsError(`${file} has changed since the page showed it; nothing was changed`, {
      "to go on": "read it again",
    });
  }
  return { ...caller, precondition: { check } };
}

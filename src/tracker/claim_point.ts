import { join } from "node:path";
import * as z from "zod/mini";
import { type Records, records } from "../journal/records.ts";
import { details } from "../plan/details.ts";
import type { Subtask } from "../plan/milestone.ts";
import { currentBranch, type Project } from "../project/project.ts";
import { readIfExists } from "../system/files.ts";

/** Where HEAD was when a person claimed a subtask. A lock's minute can't tell which commits came after it. */
const pointSchema = z.object({ hito: z.string(), text: z.string(), time: z.string(), head: z.string() });

/** Starts no process: when the branch has no file of its own, nothing is kept and the lock's time has to do. */
export async function rememberClaimPoint(project: Project, subtask: Subtask, time: string): Promise<void> {
  const branch = await currentBranch(project);
  if (!branch || !project.repository) return;
  const head = readIfExists(join(project.repository.commonFolder, "refs", "heads", branch))?.trim();
  const point = head && { hito: subtask.hito, text: details(subtask).text, time, head };
  if (point) claimPoints(project).write(`${subtask.hito}-${subtask.id}`, point);
}

export function headAtClaim(project: Project, subtask: Subtask): string | undefined {
  const { text, claim } = details(subtask);
  const points = claimPoints(project);
  const fits = (point: z.infer<typeof pointSchema>): boolean =>
    point.hito === subtask.hito && point.time === claim?.time;
  // A teammate may have changed its number or its text.
  const byNumber = points.read(`${subtask.hito}-${subtask.id}`);
  return (points.all().find((point) => fits(point) && point.text === text) ??
    (byNumber && fits(byNumber) ? byNumber : undefined))?.head;
}

function claimPoints(project: Project): Records<z.infer<typeof pointSchema>> {
  return records(project, "claim-points", pointSchema);
}

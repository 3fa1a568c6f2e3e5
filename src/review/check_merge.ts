import type { CheckResult } from "../journal/landings.ts";
import { reworkCommand } from "../line/checkpoint.ts";
import { closingChecks, ownChecksOf } from "../line/closing.ts";
import { awaitsApproval, type Subtask } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { lineSettings, requireChecks } from "../settings/line_settings.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { oneLine } from "../text/plain.ts";
import { hasFailedIn, verifyCommit, verifyTwice, withWorkspace } from "../workspace/verify.ts";
import { namesOf, type Work } from "./locate_work.ts";

/** Runs the line's checks and the milestones' own on the work `merged` with the base. Throws when they are red. */
export async function runChecks(project: Project, work: Work, merged: string | undefined): Promise<CheckResult[]> {
  const { milestones, line, pieces, tips: { base, target } } = work;
  const settings = lineSettings(project.settings, line);
  const checks = merged ? requireChecks(settings, line) : settings.verify ?? [];
  // A `[~]` with no commit has its work somewhere else.
  const elsewhere = new Set(pieces.filter(({ place }) => place === "elsewhere").map(({ subtask }) => subtask));
  const hasWork = (subtask: Subtask): boolean => subtask.state === "x" || !elsewhere.has(subtask);
  const further = closingChecks(settings, milestones.flatMap((milestone) => ownChecksOf(milestone, hasWork)));
  // Work that a person merged has had the base's own checks, but not the milestone's.
  // Work that this clone never saw was recognised only by its marks, so it gets them all.
  const isUnseen = pieces.some(({ place, commit, subtask }) => place === "base" && !commit && subtask.state === "~");
  if (further.length + (merged || isUnseen ? checks.length + settings.setup.length : 0) === 0) return [];
  const what = `${namesOf(work)} merged with ${base.name}`;
  project.onProgress?.(`checking ${what}: ${oneLine([...checks, ...further].join("; "), 400)}`);

  return await withWorkspace(project, { line }, async (context) => {
    const checked = await verifyTwice(context, { commit: merged ?? target, checks, further, before: target }, {
      onRed: ({ why }) => project.onProgress?.(`${why}; trying once more`),
      onFlake: ({ why }) => project.warn(`a flake: ${why}, then passed on the same tree`),
    });
    if (!checked.failure) return checked.results;
    const isShared = hasFailedIn(checked, checks);
    if (isShared && merged) project.onProgress?.(`checking ${base.name} alone`);
    const ofBase = !isShared
      ? undefined
      : merged
      ? (await verifyCommit(context, { commit: target, checks })).failure
      : checked.failure;
    const { why, output } = checked.failure;
    throw new OpsError(
      `${what} is red${ofBase ? `, and so is ${base.name} without it` : ""}: ${why}; nothing was changed`,
      {
        output: lastLines(output),
        "all of it": context.logFile,
        "to go on": ofBase
          ? `mend ${base.name}, or what its checks need, and run this again`
          : reworkCommand(milestones.findLast(awaitsApproval)?.slug ?? "", `Make this pass: ${oneLine(why, 200)}`),
      },
    );
  });
}

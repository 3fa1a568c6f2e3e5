import { claimTokens, readLog } from "../../src/history/log.ts";
import { type Landing, recordLanding } from "../../src/journal/landings.ts";
import { landingSplices } from "../../src/line/evidence.ts";
import { details } from "../../src/plan/details.ts";
import type { Files } from "../../src/plan/files.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { readEach, readPlan } from "../../src/plan/read_plan.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { leaseOf } from "../../src/store/shared/lease_state.ts";
import { groupBy } from "../../src/text/group_by.ts";
import { releaseSplices } from "../../src/tracker/release.ts";
import type { Host } from "../../src/workspace/host.ts";
import { Fence } from "../fleet/fence.ts";
import { isLinePushed, LineBranch } from "./line_branch.ts";
import { landingFrom } from "./unrecorded.ts";

interface LapsedClaim {
  line: string;
  token: string;
  subtask: Subtask;
}

/**
 * Frees every claim that was made under a lease, with an entry that says why, and gives their subtasks. One whose code
 * has reached the line is recorded instead.
 */
export async function endClaimsOf(host: Host, lease: string, reason: string): Promise<string[]> {
  const { project, identity: { handle } } = host;
  const summary = `release the claims of lapsed lease ${lease}`;
  const freed: string[] = [];
  // As a change, since a read would settle for an old plan.
  const lapsed = await changePlan(project, (draft) => claimsUnder(draft, lease), { summary });
  for (const [line, claims] of groupBy(lapsed, ({ line }) => line)) {
    const fence = await isLinePushed(project, line) ? Fence.of(project, line) : undefined;
    const tokens = claims.map(({ token }) => token);
    await fence?.bar(tokens);
    const landings = fence ? await arrivedLandings(host, line, claims) : [];
    for (const landing of landings) recordLanding(project, landing);
    freed.push(
      ...await changePlan(project, (draft) =>
        claims.flatMap(({ token, subtask: { hito } }) => {
          const { milestone, subtask } = findClaimed(draft, { token, hito }) ?? {};
          if (!milestone || !subtask) return [];
          const landing = landings.find((one) => one.token === token);
          const splices = landing
            ? landingSplices(milestone, { subtask, landing }, draft.now)
            : releaseSplices(milestone, { subtask, handle, reason }, draft.now);
          draft.edit(milestone, splices);
          return landing ? [] : [fullId(subtask)];
        }), { summary }),
    );
    await fence?.forget(tokens);
  }
  return freed;
}

function claimsUnder(files: Files, lease: string): LapsedClaim[] {
  return [...readEach(readPlan(files).heads.filter(({ text }) => text.includes(lease)))].flatMap(({ line, subtasks }) =>
    subtasks.flatMap((subtask) => {
      const token = subtask.state === ">" && details(subtask).claim?.token;
      return token && leaseOf(token) === lease ? [{ line, token, subtask }] : [];
    })
  );
}

async function arrivedLandings(host: Host, line: string, claims: readonly LapsedClaim[]): Promise<Landing[]> {
  const tip = await new LineBranch(host, line, true).remoteTip();
  const flags = ["--reverse", "-F", ...claims.map(({ token }) => `--grep=${token}`)];
  const commits = tip ? await readLog(host.project.git, [tip], { flags }) : [];
  return claims.flatMap(({ token, subtask }) => {
    const commit = commits.find((one) => claimTokens(one).at(-1) === token);
    return commit ? [landingFrom(line, { subtask, commit, token })] : [];
  });
}

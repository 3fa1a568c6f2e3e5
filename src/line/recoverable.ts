import { journaledClaims } from "../journal/runs.ts";
import { details } from "../plan/details.ts";
import { type Project, sharedStoreOf } from "../project/project.ts";
import type { Decision } from "./decide.ts";

/**
 * The tokens of claims that a run would take back: those of runners that died here, and when nothing else is ready,
 * those whose lease is overdue.
 */
export async function recoverableClaims(
  project: Project,
  { survey }: Decision,
  claims: ReturnType<typeof journaledClaims> = journaledClaims(project),
): Promise<Set<string>> {
  const dead = claims.dead.map(({ token }) => token);
  const here = new Set([...dead, ...claims.live.map(({ token }) => token)]);
  const branch = survey.ready.length === 0 && sharedStoreOf(project)?.branch;
  const others = (branch ? survey.taken : []).flatMap((subtask) => details(subtask).claim?.token ?? [])
    .filter((token) => !here.has(token));
  if (!branch || others.length === 0) return new Set(dead);
  const { isOverdue, leaseOf, leaseState } = await import("../store/shared/lease_state.ts");
  const leases = leaseState(branch);
  // The plan's own fetch has said so if the remote is away.
  await leases.fetch().catch(() => {});
  const overdue = others.filter((token) => {
    const lease = leases.value[leaseOf(token)];
    return lease && isOverdue(lease);
  });
  return new Set([...dead, ...overdue]);
}

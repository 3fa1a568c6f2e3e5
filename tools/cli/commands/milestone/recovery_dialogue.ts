import type { Caller } from "../../../../src/project/caller.ts";
import type { Settled } from "../../../../src/tracker/apply_proposals.ts";
import { type Proposal, recoveryOf } from "../../../../src/tracker/recovery.ts";
import { confirm, shownProgress } from "./work_flags.ts";

interface Asking {
  flags: { yes?: boolean; json?: boolean };
  interruption(): AbortSignal;
}

/** Runs recovery on one milestone. Its text is empty when the boxes are right. */
export async function runRecovery(
  caller: Caller,
  name: string,
  asking: Asking,
): Promise<{ json: { proposals: Settled[]; alerts: string[] }; text: string }> {
  const { proposals, alerts } = await recoveryOf(caller, name);
  const settled = await settle(caller, proposals, asking);
  const text = [...settledLines(settled), ...alerts.map((alert) => `⚠️ ${alert}`)].join("\n");
  return { json: { proposals: settled, alerts }, text };
}

/** Asks about each proposal, and applies those that are confirmed. */
export async function settle(caller: Caller, proposals: readonly Proposal[], asking: Asking): Promise<Settled[]> {
  if (proposals.length === 0) return [];
  const { applyProposals } = await import("../../../../src/tracker/apply_proposals.ts");
  return applyProposals(caller, proposals, {
    ...shownProgress(asking),
    confirm: (proposal) => confirm(`${describe(proposal)}\nApply it?`, asking.flags),
  });
}

export function settledLines(settled: readonly Settled[]): string[] {
  const waiting = settled.find(({ isApplied, failure }) => !isApplied && !failure);
  return [
    ...settled.map((one) =>
      `${one.isApplied ? "applied " : one.failure ? "failed  " : "proposed"}  ${describe(one)}` +
      (one.failure ? `; but ${one.failure}` : "")
    ),
    ...waiting ? [`to apply what is proposed: ops milestone recover ${waiting.hito} --yes`] : [],
  ];
}

function describe({ id, title, from, to, why }: Proposal): string {
  return `${id} [${from}] → [${to}] ${title}: ${why}`;
}

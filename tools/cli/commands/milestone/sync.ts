import { formatFault } from "../../../../src/text/fault.ts";
import { annotateMilestone } from "../../../../src/tracker/annotate_milestone.ts";
import type { Settled } from "../../../../src/tracker/apply_proposals.ts";
import { audit, type AuditedMilestone } from "../../../../src/tracker/audit.ts";
import { migrateRoles } from "../../../../src/tracker/role_presets.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { settle, settledLines } from "./recovery_dialogue.ts";
import { confirm } from "./work_flags.ts";

type SyncedMilestone = Omit<AuditedMilestone, "proposals"> & { proposals: Settled[]; isRepaired: boolean };

const COMMITS_SHOWN = 20;
const ICONS: Record<string, string> = { completed: "✅", "in-progress": "🟡", "not-started": "🔴", cancelled: "⚫" };

export const command: Command = defineCommand({
  args: "[name]",
  details:
    "It reports states without evidence, commits that no subtask accounts for, missing plans, stale claims and\n" +
    "format faults. It changes a file only on confirmation.",
  example: "ops milestone sync --yes",
  flags: { yes: { short: "y", help: "apply every proposal and repair without asking" } },
  async run(input) {
    const { args: [name], flags } = input;
    const report = await audit(input.caller, name);
    const { legacyRoles, unplanned } = report;
    const isMigrated = legacyRoles !== null &&
      await confirm(`Move the roles of ${legacyRoles} into the settings?`, flags);
    if (isMigrated) await migrateRoles(input.caller);
    const milestones: SyncedMilestone[] = [];
    for (const audited of report.milestones) {
      const { slug, repairs } = audited;
      const proposals = await settle(input.caller, audited.proposals, input);
      const isRepaired = repairs.length > 0 && await confirm(`${repairs.join("\n")}\nRepair ${slug}?`, flags);
      if (isRepaired) await annotateMilestone(input.caller, slug, {});
      milestones.push({ ...audited, proposals, isRepaired });
    }
    const { faults } = milestones.some(({ isRepaired }) => isRepaired) ? await audit(input.caller, name) : report;
    const isPending = (legacyRoles && !isMigrated) ||
      milestones.some(({ repairs, isRepaired }) => repairs[0] && !isRepaired);
    const text = [
      ...milestones.map(milestoneText),
      ...unplanned.slice(0, COMMITS_SHOWN).map(({ commit, subject }) =>
        `🆕 no subtask accounts for ${commit} ${subject}`
      ),
      unplanned.length > COMMITS_SHOWN && `🆕 and ${unplanned.length - COMMITS_SHOWN} more commits; --json lists them`,
      ...faults.map((fault) => `${fault.severity}: ${formatFault(fault)}`),
      legacyRoles &&
      `${legacyRoles} ${isMigrated ? "was moved" : "is of an old form, and would move"} into the settings`,
      isPending && `to apply it all: ops milestone sync ${name === undefined ? "" : `${milestones[0]?.slug} `}--yes`,
    ].filter(Boolean).join("\n");
    const json = { ...report, milestones, faults, isMigrated };
    const exitCode = faults.some(({ severity }) => severity === "error") ? 1 : 0;
    return { json, text: text || "No milestones yet.", exitCode };
  },
});

function milestoneText(synced: SyncedMilestone): string {
  const { slug, status, progress, proposals, alerts, unproven, missingPlans, repairs, isRepaired } = synced;
  const isOutdated = proposals.some(({ isApplied }) => !isApplied);
  const remark = isOutdated ? ", outdated" : "";
  return [
    `${isOutdated ? "⚠️" : ICONS[status]} ${slug}: ${status}, ${progress.built}/${progress.total}${remark}`,
    ...settledLines(proposals),
    ...alerts,
    unproven.length > 0 && `[x] with no evidence, left as it is: ${unproven.join(", ")}`,
    missingPlans.length > 0 && `missing plan: ${missingPlans.join(", ")}`,
    ...repairs.map((repair) => `${isRepaired ? "repaired" : "would be repaired"}  ${repair}`),
  ].filter(Boolean).join("\n   ");
}

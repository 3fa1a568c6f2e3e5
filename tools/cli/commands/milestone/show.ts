import { formatDetails } from "../../../../src/text/errors.ts";
import { resumeMilestone, type Resumption } from "../../../../src/tracker/resume.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

const SHOWN = 8;

export const command: Command = defineCommand({
  args: "[name...]",
  details: "With a name, what it takes to resume that milestone; with none, the listing.\n" +
    "A name is a slug, a title, or the start or a part of either.",
  example: "ops milestone orders",
  flags: { yes: { short: "y", help: "apply what recovery proposes, when that is due" } },
  async run(input) {
    const { args, flags } = input;
    if (args.length === 0) return (await import("./list.ts")).command.run(input as never);
    let resumption = await resumeMilestone(input.caller, args.join(" "));
    const recovery = resumption.isRecoveryDue
      ? await (await import("./recovery_dialogue.ts")).runRecovery(input.caller, resumption.slug, input)
      : undefined;
    if (recovery?.json.proposals.some(({ isApplied }) => isApplied)) {
      resumption = await resumeMilestone(input.caller, resumption.slug);
    }
    const text = flags.json ? undefined : [resumptionText(resumption), recovery?.text].filter(Boolean).join("\n");
    return { json: { ...resumption, recovery: recovery?.json ?? null }, text };
  },
});

function resumptionText(resumption: Resumption): string {
  const { name, slug, status, progress, updated, work, lastEntry, next } = resumption;
  const few = (items: readonly string[], separator: string): string =>
    [...items.slice(0, SHOWN), ...items.length > SHOWN ? [`and ${items.length - SHOWN} more`] : []].join(separator);
  const inProgress = resumption.inProgress.map(({ id, title, holder, wave }) =>
    [id, title, wave, holder && `🔒 ${holder}`].filter(Boolean).join(" ")
  );
  return `${name} (${slug}) | ${status} | ${progress.built}/${progress.total} | ${updated}` + formatDetails({
    objective: resumption.objective,
    file: resumption.file,
    "in progress": few(inProgress, "\n"),
    "to approve": few(resumption.pendingApproval, ", "),
    "no plan yet": few(resumption.missingPlans, ", "),
    decisions: resumption.decisions.join("\n"),
    "last entry": lastEntry ? `${lastEntry.time} ${lastEntry.summary}` : undefined,
    "left to do": lastEntry?.nextStep ?? undefined,
    "key files": resumption.keyFiles.join(", "),
    "to build": work ? [`${work.id} ${work.text}`, work.plan, work.notes].filter(Boolean).join("\n") : undefined,
    warnings: few(resumption.warnings, "\n"),
    next: [next.text, next.command].filter(Boolean).join("\n"),
  });
}

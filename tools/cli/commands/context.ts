import { type Context, context } from "../../../src/status/context.ts";
import { blockerRows, pendingRows, row, runRow } from "../screen/line_text.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[planning]",
  details: "`planning` is the path of the planning folder. It changes nothing, and exits 0 even when blocked.",
  example: "ops context planning --line admin",
  flags: {
    line: { value: "name", help: "the line to answer for" },
    "exit-code": { help: "exit 3 when a gate halts the line, and 4 when work is left that can't start" },
  },
  async run({ args: [planning], flags, caller }) {
    const answer = await context({ ...caller, planning }, { line: flags.line, isBrief: !flags.json });
    return {
      json: answer,
      text: flags.json ? undefined : contextText(answer),
      warnings: answer.warnings,
      exitCode: flags["exit-code"] ? exitCodeOf(answer) : 0,
    };
  },
});

function exitCodeOf({ blocked, task, milestone, taken }: Context): number {
  if (blocked) return blocked === "awaiting-review" ? 3 : 4;
  return task || !milestone || taken.some(({ recoverable }) => recoverable) ? 0 : 4;
}

function contextText(answer: Context): string {
  const { line, task, blocked, milestone } = answer;
  const progress = (name: string): string | undefined => {
    const own = answer.progress[name];
    return own ? `${own.hito}, ${own.built}/${own.total} built` : undefined;
  };
  const idle = milestone
    ? "none is ready"
    : answer.milestones > 0
    ? "none: the line is finished"
    : "none: the line has no milestone";
  return [
    ...blockerRows(answer),
    ...blocked ? [] : [row("TASK", task ? `${task.id} ${task.title}` : idle)],
    row("LINE", [line, progress(line)].filter(Boolean).join(": ")),
    ...answer.halts.length > 0 ? pendingRows({ ...answer, waiting: [] }) : pendingRows(answer),
    ...answer.runs.map(runRow),
    ...answer.otherLines.map(({ line, blocked, checkpoints }) => {
      const state = checkpoints.length > 0 ? `halted by ${checkpoints.join(", ")}` : blocked && "waits for a person";
      return row("OTHER", `${line}: ${state || progress(line) || "no open milestone"}`);
    }),
  ].join("\n");
}

import { type Project, projectOf } from "../../../src/project/project.ts";
import { waitingForPerson } from "../../../src/review/waiting.ts";
import { formatDetails, UsageError } from "../../../src/text/errors.ts";
import { shellWord } from "../../../src/text/plain.ts";
import { row, WAITING_LABELS } from "../screen/line_text.ts";
import { STDOUT } from "../screen/output.ts";
import { type Command, defineCommand, type Reply } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[milestone...]",
  details: [
    "With no name: all that waits for a person, on every line.",
    "With one: each subtask's commit, files, checks, attempts and cost, with changed or deleted tests first.",
    "With several of one line: what accepting them together would merge.",
  ].join("\n"),
  example: "ops review orders --diff",
  flags: {
    diff: { help: "add the patches, through git's pager" },
    pr: { help: "put the work on the branch review/<milestone>, and print its pull request" },
  },
  async run({ args, flags, caller }) {
    if (flags.diff && flags.pr) throw new UsageError("--diff and --pr can't go together");
    if (args.length === 0 && (flags.diff || flags.pr)) {
      throw new UsageError(`--${flags.pr ? "pr" : "diff"} needs a milestone's name`);
    }
    const project = await projectOf(caller);
    if (args.length === 0) return listWaiting(project);
    return flags.pr ? showPullRequest(project, args) : showPacket(project, args, flags);
  },
});

async function listWaiting(project: Project): Promise<Reply> {
  const json = await waitingForPerson(project);
  const rows = json.waiting.flatMap(({ kind, name, line, why, file, next }) => [
    row(WAITING_LABELS[kind], `${name} (${line ? `line ${line}` : "every line"}) — ${why}`),
    row("", file),
    row("", `to go on: ${next}`),
  ]);
  return { json, text: rows.join("\n") || "Nothing waits for you." };
}

async function showPacket(
  project: Project,
  hitos: string[],
  flags: { diff?: boolean; json?: boolean },
): Promise<Reply> {
  const { reviewPacket } = await import("../../../src/review/packet.ts");
  const packet = await reviewPacket(project, hitos, flags);
  if (flags.json) return { json: packet };
  const { diffText, nextSteps, packetText } = await import("../screen/packet_text.ts");
  const { colors, isLive } = await (await import("../screen/terminal.ts")).terminalOf(STDOUT);
  const diff = !flags.diff && packet.totals.files > 0
    ? `ops review ${packet.hitos.map(shellWord).join(" ")} --diff`
    : undefined;
  const summary = packetText(packet, colors) + nextSteps(packet, { "read the diff": diff });
  if (!flags.diff) return { text: summary };
  const text = `${summary}\n\n${diffText(packet, colors)}`.trimEnd();
  const pager = isLive && (await project.git.attempt(["var", "GIT_PAGER"])).stdout.trim();
  const wasPaged = pager && await (await import("../screen/pager.ts")).page(pager, `${text}\n`);
  return wasPaged ? {} : { text };
}

async function showPullRequest(project: Project, hitos: string[]): Promise<Reply> {
  const { preparePullRequest } = await import("../../../src/review/pull_request.ts");
  const json = await preparePullRequest(project, hitos);
  const next = formatDetails({
    "to open it": json.commands.join("\n"),
    "once merged": json.onceMerged,
  });
  return { json, text: `# ${json.title}\n\n${json.body}\nThe work is on ${json.branch}; nothing was pushed.${next}` };
}

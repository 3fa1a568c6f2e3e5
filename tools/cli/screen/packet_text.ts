import type { ChangedFile } from "../../../src/review/changed_files.ts";
import { pathsOf, sizesOf } from "../../../src/review/file_text.ts";
import { alertsOf, type FlaggedFile, type Packet, type PacketEntry } from "../../../src/review/packet.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { oneLine, plainText, plural } from "../../../src/text/plain.ts";
import type { Colors } from "./terminal.ts";

const FILES_SHOWN = 12;
const LETTERS: Record<ChangedFile["status"], string> = { added: "A", changed: "M", deleted: "D", renamed: "R" };

export function packetText(packet: Packet, colors: Colors): string {
  const { bold, yellow, dim } = colors;
  const { totals, subtasks, obstacle } = packet;
  const section = (title: string, lines: string[]): string => lines.length > 0 ? [title, ...lines].join("\n") : "";
  const listed = (entries: PacketEntry[]): string[] => entries.flatMap((entry) => entryLines(entry, colors));
  const flagged = (file: FlaggedFile): string =>
    `  ${pathsOf(file)} ${dim(`${file.status} by ${file.id ?? file.commit}`)}`;
  const facts = [
    `${packet.branch} → ${packet.base}`,
    plural(subtasks.length, "subtask"),
    `${plural(totals.files, "file")} ${counts(totals, colors)}`,
    totals.cost && `cost ${totals.cost}`,
  ];
  return [
    [
      bold(packet.name) + (packet.name === packet.hito ? "" : dim(` (${oneLine(packet.hito)})`)),
      packet.objective,
      facts.filter(Boolean).join(dim(" · ")),
    ].filter(Boolean).join("\n"),
    ...alertsOf(packet).map(([title, lines]) => section(yellow(bold(title)), lines.map((text) => `  ${text}`))),
    section(yellow(bold("Changed workflows and instructions")), packet.sensitive.map(flagged)),
    section(yellow(bold("Changed tests and files of the checks")), packet.alteredTests.map(flagged)),
    section(
      yellow(bold("Said to exist already, with no change")),
      listed(subtasks.filter(({ place }) => place === "existed")),
    ),
    section(bold("Subtasks"), listed(subtasks.filter(({ place }) => place !== "existed"))),
    section(yellow(bold("Other commits that come with it")), listed(packet.otherCommits)),
    section(
      bold("Follow-ups that agents propose"),
      packet.followUps.flatMap(({ id, text, command }) => [`  ${id} ${text}`, dim(`      ${command}`)]),
    ),
    section(bold("Hosts that builds asked for"), packet.hosts.map(({ id, text }) => `  ${id} ${text}`)),
    obstacle ? `${yellow("It can't be accepted yet:")} ${plainText(obstacle.why)}` : verdict(packet),
  ].filter(Boolean).join("\n\n");
}

/** The commands that go on from a packet, to put right under it. */
export function nextSteps({ commands, obstacle }: Packet, first: Record<string, string | undefined> = {}): string {
  const isOffered = commands.some(({ command }) => command === obstacle?.wayOut);
  return formatDetails({
    ...first,
    in: obstacle?.files?.join("\n"),
    "to go on": isOffered ? undefined : obstacle?.wayOut,
    "to take it as it is": obstacle?.orElse,
    ...Object.fromEntries(commands.map(({ label, command }) => [label, command])),
  });
}

/** Every patch of a packet: those of altered tests first, then each subtask's. */
export function diffText(packet: Packet, colors: Colors): string {
  const { bold, cyan, green, red, yellow } = colors;
  const paints: Record<string, Colors["red"]> = { "+": green, "-": red, "@": cyan };
  const entries = [...packet.subtasks, ...packet.otherCommits];
  return [true, false].flatMap((isTest) =>
    entries.flatMap(({ id, commit, title, files }) => {
      const patches = files.filter(({ isAlteredTest }) => isAlteredTest === isTest).map((file) => {
        const lines = (file.patch ?? "").replace(/\n$/, "").split("\n").map((line) =>
          paints[line[0] ?? ""]?.(line) ?? line
        );
        return [bold(`${file.status} ${pathsOf(file)}`), ...lines].join("\n");
      });
      const heading = yellow(`━━ ${id ?? commit} ${title}${isTest ? " · changed or deleted tests" : ""}`);
      return patches.length > 0 ? [heading, ...patches] : [];
    })
  ).join("\n\n");
}

function verdict({ state, base, subtasks }: Packet): string {
  if (state === "accepted") return "It is accepted.";
  if (state === "ready") return "It waits for your decision.";
  const hasCommits = subtasks.some(({ commit }) => commit);
  const standing = hasCommits ? `Its work is in ${base} already` : "It has no commit to merge";
  return `${standing}; only the approval is missing.`;
}

function entryLines(entry: PacketEntry, colors: Colors): string[] {
  const { id, title, commit, place, files, checks, attempts, cost } = entry;
  const where = {
    line: [commit, entry.note].filter(Boolean).join(" · "),
    base: `${commit} (in the base)`,
    existed: commit && `checked at ${commit}`,
    elsewhere: `no commit${entry.note ? `: ${entry.note}` : ""}`,
    lost: `${commit} (not on the line)`,
  }[place];
  const facts = [
    where,
    attempts && plural(attempts, "attempt"),
    cost && `cost ${cost}`,
    entry.isApproved && "approved",
  ];
  const more = files.length > FILES_SHOWN ? [colors.dim(`and ${files.length - FILES_SHOWN} more`)] : [];
  const below = [
    ...entry.summary ? [entry.summary] : [],
    colors.dim(facts.filter(Boolean).join(" · ")),
    colors.dim(`checks: ${id && checks ? oneLine(checks) : "none recorded"}`),
    ...entry.history,
    ...files.slice(0, FILES_SHOWN).map((file) =>
      `${LETTERS[file.status]} ${pathsOf(file)} ${sizesOf(file) ?? counts(file, colors)}`
    ),
    ...more,
  ];
  return [`  ${id ? `${colors.bold(id)} ` : ""}${title}`, ...below.map((line) => `      ${line}`)];
}

function counts({ added, removed }: { added: number; removed: number }, { green, red }: Colors): string {
  return `${green(`+${added}`)} ${red(`-${removed}`)}`;
}

import type { Caller } from "../../../../src/project/caller.ts";
import { formatFault } from "../../../../src/text/fault.ts";
import { shellWord } from "../../../../src/text/plain.ts";
import { listEach, type ListedMilestone, type ListedSubtask } from "../../../../src/tracker/listing.ts";
import { isActive } from "../../../../src/tracker/summary.ts";
import { type Colors, progressBar, type Terminal } from "../../screen/terminal.ts";

const ICONS: Record<string, string> = { completed: "🟢", "in-progress": "🟡", "not-started": "🔴", cancelled: "⚫" };
const BAR_WIDTH = 10;
const GAP = "  ";
const FACTS_MARGIN = " ".repeat(7);

interface Page {
  colors: Colors;
  columns: number;
  width(text: string): number;
  cut(text: string, columns: number): string;
}

type TableRow = Pick<ListedMilestone, "status" | "isIdle" | "slug" | "progress" | "updated" | "remoteOnly" | "claims">;

export async function listingText(
  caller: Caller,
  { line, isTableOnly }: { line?: string; isTableOnly?: boolean },
  terminal: Terminal,
): Promise<string> {
  const page = await pageOf(terminal);
  const { milestones, broken, warnings } = await listEach(caller, { line }, (milestone) => {
    const { status, isIdle, slug, progress, updated, remoteOnly, claims } = milestone;
    const text = isTableOnly ? "" : breakdown(milestone, page);
    return { status, isIdle, slug, progress, updated, remoteOnly, claims, text };
  });
  if (line !== undefined && milestones.length + broken.length === 0) {
    return `No milestone is on line ${line}. To see every line's: ops milestone`;
  }
  const empty = broken.length > 0 ? "" : 'No milestones yet. Start one with: ops milestone init "First milestone"';
  return [
    milestones.length > 0 ? table(milestones, page) : empty,
    [...broken.map(formatFault), ...warnings].map((warning) => `⚠️ ${warning}`).join("\n"),
    ...milestones.map(({ text }) => text),
  ].filter(Boolean).join("\n\n");
}

/** Measuring text takes long to load, and piped text has no edge to fit. */
async function pageOf({ isLive, colors, columns }: Terminal): Promise<Page> {
  if (!isLive) return { colors, columns, width: (text) => text.length, cut: (text) => text };
  const [{ default: width }, { default: truncate }] = await Promise.all([
    import("string-width"),
    import("cli-truncate"),
  ]);
  // Most lines are too short to need measuring.
  const cut = (text: string, room: number): string =>
    /^[ -~]*$/.test(text) && text.length <= room ? text : truncate(text, Math.max(room, 1));
  return { colors, columns, width, cut };
}

/** On a narrow terminal it gives up, in turn, the command, the holders and the bar, and then shortens the names. */
function table(milestones: readonly TableRow[], page: Page): string {
  const layout = (detail: number): { rows: string[][]; widths: number[]; excess: number } => {
    const rows = [
      [detail > 0 ? "Status" : "", "Milestone", "Progress", "Updated", ...detail > 2 ? ["Resume"] : []],
      ...milestones.map((milestone) => {
        const { status, isIdle, slug, progress, updated, remoteOnly } = milestone;
        const bar = detail > 0 ? `${progressBar(progress, page.colors, BAR_WIDTH)} ` : "";
        return [
          `${remoteOnly ? "🆕" : isIdle ? "⚠️" : ICONS[status]}${detail > 0 ? ` ${isIdle ? "idle" : status}` : ""}`,
          remoteOnly && detail > 1 ? `${slug} (by ${remoteOnly.by}, ${remoteOnly.at.slice(0, 10)})` : slug,
          `${bar}${progress.built}/${progress.total}` +
          (detail > 1 ? activity(milestone) : ""),
          updated,
          ...detail > 2 ? [isActive(status) ? `ops milestone start ${shellWord(slug)}` : ""] : [],
        ];
      }),
    ];
    const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => page.width(row[column] ?? ""))));
    const excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - page.columns;
    return excess > 0 && detail > 0 ? layout(detail - 1) : { rows, widths, excess };
  };
  const { rows, widths, excess } = layout(3);
  if (excess > 0) widths[1] = Math.max(4, (widths[1] ?? 0) - excess);
  const fitted = (cell: string, room = 0): string => {
    const text = page.width(cell) > room ? page.cut(cell, room) : cell;
    return text + " ".repeat(Math.max(0, room - page.width(text)));
  };
  return rows.map((row) => row.map((cell, column) => fitted(cell, widths[column])).join(GAP).trimEnd())
    .map((line, index) => index === 0 ? page.colors.dim(line) : line).join("\n");
}

function activity({ progress: { pending }, claims }: TableRow): string {
  const holders = [...new Set(claims.map(({ handle }) => `@${/\(([^()]+)\)/.exec(handle)?.[1] ?? handle}`))];
  return (pending > 0 ? ` (${pending} pending)` : "") +
    (claims.length > 0 ? ` (${claims.length} in flight by ${holders.join(", ")})` : "");
}

function breakdown(milestone: ListedMilestone, page: Page): string {
  const { name, slug, line, objective, next, warnings, remoteOnly } = milestone;
  const phases = new Map(milestone.phases.map((phase) => [phase.number, phase]));
  const fit = (text: string): string => page.cut(text, page.columns);
  const lines = [
    page.colors.cyan(fit(`### ${name}${name === slug ? "" : ` (${slug})`}${line === "main" ? "" : ` · line ${line}`}`)),
    ...remoteOnly ? [fit(`🆕 Only on the remote: published by ${remoteOnly.by} on ${remoteOnly.at}`)] : [],
    ...objective ? [fit(`Objective: ${objective}`)] : [],
    fit(`Next: ${next.text}`),
    ...next.command ? [`      ${next.command}`] : [],
    ...warnings.map((warning) => page.colors.yellow(fit(`⚠️ ${warning}`))),
  ];
  milestone.subtasks.forEach((subtask, index, all) => {
    const phase = subtask.phase === all[index - 1]?.phase ? undefined : phases.get(subtask.phase);
    if (phase) lines.push(fit(`Phase ${phase.number}${phase.name && ` — ${phase.name}`}`));
    if (phase?.description) lines.push(page.colors.dim(fit(`   ${phase.description}`)));
    lines.push(subtaskText(subtask, subtask.id === next.id, page));
  });
  return lines.join("\n");
}

function subtaskText(subtask: ListedSubtask, isNext: boolean, page: Page): string {
  const { colors, columns, cut, width } = page;
  const { id, state, title, complexity, roles, claim, wave, pullRequests, plan, flags } = subtask;
  const head = `${isNext ? "👉" : "  "} [${state}] ${id} ${complexity ? `[${complexity}] ` : ""}`;
  const tail = `${tagOf(roles)}${isNext ? " ← next" : ""}`;
  const isOver = state === "x" || state === "-";
  const style = isNext ? colors.bold : isOver ? colors.strikethrough : state === ">" ? String : colors.italic;
  const line = style(cut(head + cut(title, columns - head.length - width(tail)) + tail, columns));
  const mayHaveFacts = claim || wave || plan || pullRequests.length + flags.length > 0;
  return mayHaveFacts ? [line, ...factLines(subtask, page)].join("\n") : line;
}

let lastTag = { roles: [] as string[], text: "" };

/** Lines with the same tag share one list. */
function tagOf(roles: string[]): string {
  if (roles !== lastTag.roles) lastTag = { roles, text: roles.length > 0 ? ` [${roles.join(", ")}]` : "" };
  return lastTag.text;
}

function factLines(
  { state, claim, wave, pullRequests, plan, flags }: ListedSubtask,
  { columns, cut, width }: Page,
): string[] {
  const facts = [
    claim && `🔒 ${claim.handle}${claim.time && ` · ${claim.time}`}`,
    wave && state === ">" && `⚙️ W${wave.finished}/${wave.total}`,
    ...pullRequests.map((number) => `⏳ PR #${number}`),
    plan && `plan: ${plan.file}${plan.exists ? "" : " (to be written)"}`,
    ...flags.map((flag) => `⚠️ ${flag}`),
  ].filter(Boolean);
  const rows = facts.length > 0 && width(facts.join(GAP)) + FACTS_MARGIN.length <= columns ? [facts.join(GAP)] : facts;
  return rows.map((text) => cut(FACTS_MARGIN + text, columns));
}

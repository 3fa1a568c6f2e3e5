import { coversOf, uncoveredWork, workToCover } from "../gates/covers.ts";
import { editGate, frontMatterText } from "../gates/edit_gate.ts";
import { PENDING, RESOLVED } from "../gates/gate.ts";
import { lineBranch } from "../history/line_refs.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { awaitsApproval, isClosed, type Milestone, type Subtask } from "../plan/milestone.ts";
import type { Settings } from "../settings/schema.ts";
import { localMinute } from "../text/format.ts";
import { codeSpan, oneLine, plural, shellWord } from "../text/plain.ts";
import { yamlString } from "../text/yaml.ts";
import { closingOf, criteriaFound, describeCriterion, isClosingDue } from "./closing.ts";
import { describeFlake, type Evidence, evidenceFinder, flakesIn } from "./evidence.ts";
import { checkpointFile, dueCheckpoints, milestonesWithBuiltWork, readSituation, type Situation } from "./situation.ts";

const SECTION_LIMIT = 50_000;

/** Writes the checkpoints that a line has due, and gives their paths. */
export function writeDueCheckpoints(draft: Draft, settings: Settings, line: string): string[] {
  const situation = readSituation(draft, settings);
  return writableCheckpoints(situation, line).map((milestone) => writeCheckpoint(draft, situation, milestone));
}

/** A checkpoint tells how the closing checks went, so it waits for them. */
export function writableCheckpoints(situation: Situation, line: string): Milestone[] {
  return dueCheckpoints(situation, line).filter((milestone) => !isClosingDue(situation, milestone));
}

/** Writes a milestone's checkpoint, or sets it back to pending with the earlier review's text kept. */
export function writeCheckpoint(draft: Draft, situation: Situation, milestone: Milestone): string {
  const file = checkpointFile(situation, milestone.slug);
  const checkpoints = situation.checkpointsOf(milestone.slug);
  const earlier = checkpoints.find((checkpoint) => checkpoint.file === file);
  const fields = {
    status: PENDING,
    hito: yamlString(milestone.slug),
    line: milestone.line === MAIN_LINE ? "" : yamlString(milestone.line),
    covers: coversField([...(earlier && coversOf(earlier)) ?? [], ...workToCover(milestone).values()]),
  };
  const body = reviewText(
    milestone,
    uncoveredWork(milestone, checkpoints),
    waitingToBeAccepted(situation, milestone.line),
  );
  const again = `---\n\n# Closed again on ${localMinute(draft.now)}\n\n${body}`;
  draft.write(
    file,
    earlier
      ? editGate(earlier, fields, again)
      : `${frontMatterText(fields)}# Checkpoint: hito ${milestone.slug}\n\n${body}\n`,
  );
  return draft.shown(file);
}

/** The closed milestones of a line that aren't accepted. Together they always can be. */
export function waitingToBeAccepted(situation: Situation, line: string): string[] {
  return milestonesWithBuiltWork(situation, line).filter((one) => isClosed(one) && awaitsApproval(one)).map((
    { slug },
  ) => slug);
}

/** The follow-ups that a subtask's agent proposed and that aren't in the plan, each with the command that adds it. */
export function proposalsOf(
  { slug, subtasks }: Milestone,
  { followUps }: Evidence,
): { text: string; command: string }[] {
  const texts = followUps?.split("\n").map((text) => oneLine(text)) ?? [];
  return texts.filter((text) => !subtasks.some(({ body }) => body.includes(text)))
    .map((text) => ({
      text,
      command: `ops milestone add ${shellWord(slug)} ${text.startsWith("-") ? "-- " : ""}${shellWord(text)}`,
    }));
}

export function reworkCommand(hito: string, text?: string): string {
  return `ops rework ${shellWord(hito)} ${text ? shellWord(text) : '"what to change"'}`;
}

export function coversField(names: readonly string[]): string {
  // Quoted, since a commit made of digits and one `e` would be a number to other readers.
  return `[${[...new Set(names)].map((name) => /^[0-9a-f]+$/.test(name) ? `"${name}"` : yamlString(name)).join(", ")}]`;
}

function reviewText(milestone: Milestone, subtasks: readonly Subtask[], waiting: readonly string[]): string {
  const evidenceOf = evidenceFinder(milestone);
  const all = subtasks.map((subtask) => ({ subtask, evidence: evidenceOf(subtask) }));
  const heading = ({ id }: Subtask, text: string): string => `${id} ${oneLine(text, 200)}`;
  const section = (title: string, lines: string[]): string[] => lines.length > 0 ? [`## ${title}`, fitted(lines)] : [];
  const labelled = (key: keyof Evidence): string[] =>
    all.filter(({ evidence }) => evidence[key]).map(({ subtask, evidence }) =>
      `- ${heading(subtask, details(subtask).title)}: ${evidence[key]}`
    );
  const [hito, red] = [shellWord(milestone.slug), closingOf(milestone)?.red];
  return [
    ...section("Acceptance criteria", criteriaFound(milestone).map((criterion) => `- ${describeCriterion(criterion)}`)),
    `${oneLine(milestone.name)}: ${plural(subtasks.length, "subtask")} to review on \`${lineBranch(milestone.line)}\`.`,
    ...section("The closing checks are red", red ? [`- ${red}`] : []),
    ...section("Checks that it broke on purpose, as an audit found", labelled("audit")),
    ...section("Flaky checks", flakesIn(milestone).map((flake) => `- ${describeFlake(flake)}`)),
    ...section("Workflows and instructions that were changed", labelled("sensitive")),
    ...section("New files that an ignore rule kept out", labelled("hidden")),
    ...section(
      "Said to exist already, with no change",
      all.filter(({ evidence }) => evidence.satisfied).map(({ subtask, evidence }) => describe(subtask, evidence)),
    ),
    ...section("Existing tests, and files of the checks, that were changed", labelled("alteredTests")),
    ...section("Hosts that builds asked for", labelled("hosts")),
    ...section(
      "Subtasks",
      all.filter(({ evidence }) => !evidence.satisfied).map(({ subtask, evidence }) => describe(subtask, evidence)),
    ),
    ...section(
      "Follow-ups that agents propose",
      all.flatMap(({ subtask, evidence }) =>
        proposalsOf(milestone, evidence).map(({ command }) => `- ${subtask.id}: ${codeSpan(command)}`)
      ),
    ),
    ...section("To go on", [
      `- Review: \`ops review ${hito} --diff\``,
      `- Accept ${waiting.length > 1 ? "all that waits on this line" : "it"} into the base branch: \`ops accept ${
        waiting.map(shellWord).join(" ") || hito
      }\``,
      `- Send it back: \`${
        reworkCommand(milestone.slug)
      }\`, with a subtask's number before the text for that one alone`,
      ...closingOf(milestone)?.untriedWith
        ? [`- Have the criteria tried again: \`ops resolve ${hito} --decision "your answer"\``]
        : [],
      `- Only let the line go on: \`ops resolve ${hito}\`, or change the status above to \`${RESOLVED}\``,
      `- Then: \`ops autobuild ${milestone.line}\``,
    ]),
  ].join("\n\n");
}

/** A gate over its size limit would halt every line. */
function fitted(lines: readonly string[]): string {
  let length = 0;
  const shown = lines.filter((line) => (length += line.length) <= SECTION_LIMIT);
  return [
    ...shown,
    ...shown.length < lines.length ? [`- and ${lines.length - shown.length} more, which \`ops review\` shows`] : [],
  ].join("\n");
}

function describe(subtask: Subtask, evidence: Evidence): string {
  const { title, pending, pullRequests } = details(subtask);
  const facts = {
    summary: evidence.summary,
    commit: evidence.commit ?? (evidence.satisfied ? undefined : pending),
    "checked at": evidence.satisfied,
    "pull request": pullRequests.map((number) => `#${number}`).join(", "),
    changes: evidence.files,
    checks: evidence.checks ?? "none recorded",
    attempts: evidence.attempts,
    cost: evidence.cost,
  };
  const lines = Object.entries(facts).filter(([, text]) => text).map(([label, text]) =>
    `  - ${label}: ${oneLine(text ?? "")}`
  );
  const history = evidence.history?.split("\n").map((text) => `  - ${oneLine(text)}`) ?? [];
  return [`- ${subtask.id} ${oneLine(title, 200)}`, ...lines, ...history].join("\n");
}

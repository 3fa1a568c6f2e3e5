import { editGate, frontMatterText } from "../../src/gates/edit_gate.ts";
import { PENDING, resolveCommand } from "../../src/gates/gate.ts";
import { actionTitle, readHumanActions } from "../../src/gates/read_gates.ts";
import type { Draft } from "../../src/plan/draft.ts";
import { PLANNING } from "../../src/plan/files.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { localMinute } from "../../src/text/format.ts";
import { blockQuote, oneLine, shellWord } from "../../src/text/plain.ts";
import { yamlString } from "../../src/text/yaml.ts";

const QUOTE_LIMIT = 6000;

export interface ActionRequest {
  /** One sentence on what happened, and the agent's words or the output behind it. */
  why: string;
  quote: string;
  keptRef: string | undefined;
}

/** Writes the human action that holds a subtask back, or reopens its earlier one. Gives the path. */
export function writeHumanAction(draft: Draft, subtask: Subtask, request: ActionRequest): string {
  const task = fullId(subtask);
  const earlier = readHumanActions(draft).find((action) =>
    action.task === task && action.frontMatter && !action.file.startsWith("/")
  );
  let name = earlier?.name ?? `${subtask.hito}-${subtask.id}`;
  for (let copy = 2; !earlier && draft.read(`${PLANNING}/human/${name}.md`) !== undefined; copy++) {
    name = `${subtask.hito}-${subtask.id}-${copy}`;
  }
  const file = earlier?.file ?? `${PLANNING}/human/${name}.md`;
  const body = [
    oneLine(request.why, 1000),
    request.quote.trim() && blockQuote(request.quote.slice(-QUOTE_LIMIT)),
    [
      ...request.keptRef ? [`- The work is kept at \`${request.keptRef}\`.`] : [],
      `- The full output: \`ops logs ${shellWord(task)}\``,
      `- To go on, answer below, then: \`${resolveCommand({ name })}\``,
    ].join("\n"),
    "## Answer",
  ].filter(Boolean).join("\n\n");
  const heading = `# ${task}: ${actionTitle(subtask)}`;
  const frontMatter = frontMatterText({
    task: yamlString(task),
    status: PENDING,
    title: yamlString(actionTitle(subtask)),
  });
  draft.write(
    file,
    earlier
      ? editGate(earlier, { status: PENDING }, `# Again on ${localMinute(draft.now)}\n\n${body}`)
      : `${frontMatter}${heading}\n\n${body}\n`,
  );
  return draft.shown(file);
}

import * as z from "zod/mini";
import type { FindMilestone } from "../plan/dependencies.ts";
import { dependencyFaults } from "../plan/dependency_faults.ts";
import { milestoneFile } from "../plan/files.ts";
import { parseMilestone } from "../plan/parse_milestone.ts";
import type { Settings } from "../settings/schema.ts";
import { parseJson } from "../system/files.ts";
import { oneLine, plainText } from "../text/plain.ts";
import { knownRole } from "./roles.ts";

/** What the draft is called while its dependencies are checked. No milestone's file can have this name. */
const DRAFT = ".draft";

const line = z.pipe(z.string("must be text"), z.transform((text) => oneLine(text)))
  .check(z.minLength(1, "is empty"), z.maxLength(1000, "is over 1000 characters"));
const prose = z.pipe(z.string("must be text"), z.transform(plainText));
/** Models write `null` for what they leave out. */
const optional = <T extends z.ZodMiniType>(schema: T) =>
  z.optional(z.pipe(z.nullable(schema), z.transform((value) => value ?? undefined)));
const several = <T extends z.ZodMiniType>(schema: T) =>
  z.array(schema, "must be a list").check(z.minLength(1, "is empty"));
const reference = z.string('must be text, such as "1.2"').check(
  z.regex(/^([^\s,;()]+\/)?\d+\.\d+$/, "isn't a subtask's number"),
);

const proposalSchema = z.object({
  objective: prose,
  criteria: optional(z.array(line, "must be a list")),
  phases: several(z.object({
    name: line,
    description: optional(prose),
    subtasks: several(z.object({
      text: line,
      complexity: z.enum(["simple", "complejo"], "must be simple or complejo"),
      roles: optional(z.array(line, "must be a list")),
      after: optional(z.array(reference, "must be a list")),
      notes: optional(prose),
    })),
  })),
});

/** Phases, and the subtasks in each, are numbered from 1 in this order. With no `after`, the usual order holds. */
type DraftAnswer = z.infer<typeof proposalSchema>;

/** The proposal in an agent's answer, or what is wrong with it. */
export function readProposal(
  answer: string,
  known: { settings: Settings; find: FindMilestone },
): DraftAnswer | string {
  const fenced = [...answer.matchAll(/^```(?:json)?\s*\n(\{[^]*?)\n```/gm)].at(-1)?.[1];
  const json = parseJson(fenced ?? answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1));
  if (json === undefined) return `its answer holds no JSON object: ${oneLine(answer, 300)}`;
  const { data: proposal, error } = proposalSchema.safeParse(json);
  if (!proposal) return error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".")} ${message}`).join("\n");

  for (const subtask of proposal.phases.flatMap(({ subtasks }) => subtasks)) {
    const unknown = subtask.roles?.find((role) => !knownRole(known.settings, role));
    if (unknown) return `${JSON.stringify(unknown)} isn't a role of this project`;
    subtask.roles &&= subtask.roles.flatMap((role) => knownRole(known.settings, role) ?? []);
  }
  return orderProblems(proposal, known.find).join("\n") || proposal;
}

/** Unknown references and cycles, as the runner would find them, implied waits included. */
function orderProblems({ phases }: DraftAnswer, find: FindMilestone): string[] {
  const lines = phases.flatMap(({ subtasks }, phase) =>
    subtasks.map(({ complexity, after }, position) =>
      `- [ ] ${phase + 1}.${position + 1} [${complexity}] Work ${after ? `(after: ${after.join(", ") || "none"})` : ""}`
    )
  );
  const text = ["---", "name: draft", "status: not-started", "---", "## Subtareas", ...lines].join("\n");
  const draft = parseMilestone(milestoneFile(DRAFT), text);
  const faults = draft?.kind === "milestone"
    ? dependencyFaults([draft], (slug) => slug === DRAFT ? draft : find(slug))
    : draft?.faults ?? [];
  return faults.map(({ message }) => message.replaceAll(`${DRAFT}/`, "").replace(/ \(line \d+\)/g, ""));
}

import { OpsError } from "../text/errors.ts";
import { groupBy } from "../text/group_by.ts";
import { plural } from "../text/plain.ts";
import { isMapping, type YamlMapping } from "../text/yaml.ts";
import { byNumbers, fieldNotes, listOf, readJson, scalar } from "./records.ts";
import type { ReadPlan, SourceFile } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";
import { linkTracked, partOfNote } from "./tracked_tasks.ts";

const USED = ["id", "title", "status", "priority", "issue_type", "dependencies"];
const BLOCKING = ["blocks", "conditional-blocks", "waits-for", ""];
/** Beads keeps its agents' mail and machinery among the issues. */
const NOT_WORK = /^(message|agent|role|rig|gate|event|convoy|merge-request|slot)$/;

/** Reads Beads' `issues.jsonl`. An epic with children is their phase, and they wait for what it waits for. */
export function readBeads(source: SourceFile): ReadPlan {
  const all = issuesIn(source);
  const work = all.filter((issue) =>
    issue.status !== "tombstone" && !issue.ephemeral && !issue.is_template && !NOT_WORK.test(scalar(issue.issue_type))
  );
  const leftOut = work.length < all.length
    ? [`${plural(all.length - work.length, "record")}: deleted, or not work`]
    : [];
  const rank = ({ priority }: YamlMapping): number => Number(priority ?? 2);
  const born = (issue: YamlMapping): number => Date.parse(scalar(issue.created_at));
  work.sort((a, b) => rank(a) - rank(b) || born(a) - born(b) || byNumbers(idOf(a), idOf(b)));

  const byId = new Map(work.map((issue) => [idOf(issue), issue]));
  const parentOf = (issue: YamlMapping): YamlMapping | undefined => byId.get(linked(issue, ["parent-child"])[0] ?? "");
  const ancestors = new Map(work.map((issue) => {
    const line = new Set([issue]);
    for (let parent = parentOf(issue); parent && !line.has(parent); parent = parentOf(parent)) line.add(parent);
    return [issue, [...line].slice(1)];
  }));
  const descendants = groupBy(
    work.flatMap((issue) => ancestors.get(issue)?.map((above) => ({ above, issue })) ?? []),
    ({ above }) => above,
  );
  const isPhase = (issue: YamlMapping): boolean => issue.issue_type === "epic" && descendants.has(issue);
  const below = (issue: YamlMapping): string[] =>
    descendants.get(issue)?.map(({ issue }) => issue).filter((other) => !isPhase(other)).map(idOf) ?? [];
  const issues = work.filter((issue) => !isPhase(issue));

  const tracked = issues.map((issue) => {
    const above = ancestors.get(issue) ?? [];
    const isOpen = readStatus(scalar(issue.status)) !== "done";
    // An epic may also name its own children as blockers, which says nothing about their order.
    const inherited = above.flatMap((parent) => {
      const blockers = linked(parent, BLOCKING);
      const own = new Set(blockers.length > 0 ? below(parent) : []);
      return blockers.filter((id) => !own.has(id));
    });
    const waitsFor = [...linked(issue, BLOCKING), ...inherited].flatMap((id) => {
      const other = byId.get(id);
      if (!other || !isPhase(other)) return [id];
      return above.includes(other) || other.status === "closed" ? [] : below(other);
    });
    const partOf = (isOpen ? above : []).map((parent) => partOfNote(scalar(parent.title), fieldNotes(parent, USED)));
    const isPutOff = isOpen && above.some(({ status }) => status === "deferred");
    return {
      id: idOf(issue),
      title: `${idOf(issue)}: ${scalar(issue.title)}`,
      status: isPutOff ? "deferred" : scalar(issue.status),
      notes: [fieldNotes(issue, USED), ...partOf].filter(Boolean).join("\n"),
      waitsFor: [...waitsFor, ...below(issue)],
    };
  });
  const tasks = linkTracked(source.shown, tracked, leftOut);
  const phases = groupBy(issues.entries(), ([, issue]) => ancestors.get(issue)?.findLast(isPhase));
  return {
    title: "Beads issues",
    slug: "beads",
    objective: "",
    criteria: work.filter((issue) => isPhase(issue) && !/^(closed|deferred)$/.test(scalar(issue.status)))
      .filter((epic) => scalar(epic.acceptance_criteria))
      .map((epic) => `${scalar(epic.title)}: ${scalar(epic.acceptance_criteria)}`),
    background: "",
    phases: [...phases].map(([epic, members]) => ({
      name: epic ? scalar(epic.title) : phases.size > 1 ? "In no epic" : undefined,
      tasks: members.flatMap(([index]) => tasks[index] ?? []),
    })),
    leftOut,
  };
}

function issuesIn({ shown, text }: SourceFile): YamlMapping[] {
  // A merge keeps both sides of a line, and Beads then goes by the newer.
  const newest = new Map<string, YamlMapping>();
  text.split("\n").forEach((line, index) => {
    if (!line.trim()) return;
    const issue = readJson(shown, line, index + 1);
    if (isMapping(issue) && issue._type === "memory") return;
    if (!isMapping(issue) || !idOf(issue) || !scalar(issue.title)) {
      throw new OpsError(`${shown}:${index + 1}: this isn't a Beads issue, which has an \`id\` and a \`title\``);
    }
    const changed = (one?: YamlMapping): number => Date.parse(scalar(one?.updated_at));
    if (!(changed(newest.get(idOf(issue))) > changed(issue))) newest.set(idOf(issue), issue);
  });
  return [...newest.values()];
}

function idOf(issue: YamlMapping): string {
  return scalar(issue.id);
}

function linked(issue: YamlMapping, types: readonly string[]): string[] {
  return listOf(issue.dependencies).map((link) => isMapping(link) ? link : { depends_on_id: link })
    .filter(({ type }) => types.includes(scalar(type))).map((link) => scalar(link.depends_on_id));
}

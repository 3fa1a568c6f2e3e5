import { shortCommit } from "../git/git.ts";
import { lineBranch } from "../history/line_refs.ts";
import type { CheckResult, Landing } from "../journal/landings.ts";
import { details } from "../plan/details.ts";
import { addEntry, markSubtask } from "../plan/edit_milestone.ts";
import { bulletOf, bulletsOf, entriesOf, type Entry } from "../plan/entries.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { formatCost } from "../text/format.ts";
import { groupBy } from "../text/group_by.ts";
import type { Splice } from "../text/lines.ts";
import { clip, codeSpan, oneLine, plural, shortList } from "../text/plain.ts";

/** The labels of an entry's bullets. `followUps` and `history` have a bullet for each of their lines. */
export const LABELS = {
  commit: "Commit",
  satisfied: "Ya existía",
  merged: "Integrada",
  by: "Por",
  summary: "Resumen",
  followUps: "Propuesta",
  files: "Archivos tocados",
  alteredTests: "Tests alterados",
  sensitive: "Instrucciones y workflows",
  audit: "Auditoría",
  hidden: "Ignorados",
  flakes: "Inestable",
  hosts: "Red",
  checks: "Verificación",
  attempts: "Intentos",
  history: "Historia",
  cost: "Coste",
  state: "Estado",
} as const;

/** What the Contexto says of a `[~]`. The plan carries it, so every clone can review every machine's work. */
export type Evidence = Partial<Record<keyof typeof LABELS, string>>;

/** Marks a landed subtask `[~]` and writes its entry. */
export function landingSplices(milestone: Milestone, { subtask, landing }: Landed, now: Date): Splice[] {
  const where = `${lineBranch(landing.line)} ${shortCommit(landing.commit)}`;
  return [...markSubtask(milestone, subtask, { state: "~", reason: where }), landingEntry(milestone, landing, now)];
}

/** A check that failed, and then passed on the same tree. */
export interface Flake {
  /** How it failed. */
  why: string;
  /** How many times that happened in the milestone. */
  count: number;
  /** Subtasks' numbers, or "the close". */
  seenAt: string[];
}

export interface Landed {
  subtask: Subtask;
  landing: Landing;
}

function landingEntry(milestone: Milestone, landing: Landing, now: Date): Splice {
  const { files, added, removed } = landing.diffstat;
  const more = files > landing.files.length ? ", …" : "";
  const evidence: Evidence = {
    [landing.isSatisfied ? "satisfied" : "commit"]: `${shortCommit(landing.commit)} (${lineBranch(landing.line)})`,
    by: `${landing.handle} via ops ${landing.token}`,
    summary: landing.summary,
    followUps: landing.followUps?.join("\n"),
    files: files > 0
      ? `${plural(files, "file")}, +${added} -${removed}: ${landing.files.map(codeSpan).join(", ")}${more}`
      : "",
    alteredTests: flaggedText(landing.alteredTests),
    sensitive: flaggedText(landing.sensitive ?? []),
    audit: landing.audit && `${landing.audit.broke} — ${landing.audit.reason}`,
    hidden: landing.hidden && `${landing.hidden.paths.map(codeSpan).join(", ")}, kept at ${landing.hidden.ref}`,
    flakes: formatFlakes(landing.flakes ?? []),
    hosts: Object.entries(landing.hosts ?? {}).filter(([, hosts]) => hosts.length > 0).map(([outcome, hosts]) =>
      `${outcome} ${shortList(hosts.map(codeSpan), 30)}`
    ).join("; "),
    ...landing.attempts > 0 &&
      {
        checks: formatChecks(landing.checks),
        attempts: String(landing.attempts),
        history: landing.history?.join("\n"),
        cost: formatCost(landing.cost, { isExact: true }),
      },
    state: "[~] (completa)",
  };
  const bullets = Object.entries(evidence).flatMap(([key, text = ""]) =>
    (key === "history" || key === "followUps" ? text.split("\n") : [text]).filter(Boolean).map((part) =>
      `${LABELS[key as keyof Evidence]}: ${part}`
    )
  );
  return addEntry(milestone, { summary: `${landing.id} ${entryTitle(landing.text)}`, bullets }, now);
}

function flaggedText(files: Landing["alteredTests"]): string {
  return shortList(
    files.map(({ path, isDeleted, isAdded }) =>
      `${codeSpan(path)} (${isDeleted ? "deleted" : isAdded ? "added" : "changed"})`
    ),
    100,
  );
}

export function formatChecks(checks: readonly CheckResult[]): string {
  return checks.map(({ command, code }) => `${codeSpan(clip(command, 200))} exit ${code}`).join(" | ") || "no checks";
}

export function formatFlakes(flakes: readonly string[]): string {
  return [...groupBy(flakes, (why) => oneLine(why, 300))].map(([why, all]) => `${why} ×${all.length}`).join("; ");
}

/** Each check that failed and then passed on the same tree while a milestone was built, the most frequent first. */
export function flakesIn(milestone: Milestone): Flake[] {
  const seen = [...entriesOf(milestone)].reverse().flatMap((entry) =>
    Array.from((bulletOf(entry, LABELS.flakes) ?? "").matchAll(/(.+?) ×(\d+)(?:; |$)/g), ([, why = "", count]) => (
      { why: oneLine(why), count: Number(count), at: /^\d+\.\d+/.exec(entry.summary)?.[0] ?? "the close" }
    ))
  );
  return [...groupBy(seen, ({ why }) => why)].map(([why, all]) => (
    { why, count: all.reduce((sum, { count }) => sum + count, 0), seenAt: [...new Set(all.map(({ at }) => at))] }
  )).sort((a, b) => b.count - a.count);
}

export function describeFlake({ why, count, seenAt }: Flake): string {
  return `${why}, then passed on the same tree: seen ${plural(count, "time")}, at ${shortList(seenAt, 20)}`;
}

/** The commit and the branch that `landingEntry` wrote. An entry by hand may name no branch. */
export function landedAt({ commit: written = "" }: Evidence): { commit?: string; branch?: string } {
  const [, commit, branch] = /^([0-9a-f]{7,64})(?: \((.*)\)$)?/.exec(written) ?? [];
  return { commit, branch };
}

/** Finds each subtask's evidence by its commit and title, which outlast renumbering. */
export function evidenceFinder(milestone: Milestone): (subtask: Subtask) => Evidence {
  const entries = new Map<string, Entry>();
  for (const entry of [...entriesOf(milestone)].reverse()) {
    const [own, checked] = [bulletOf(entry, LABELS.commit), bulletOf(entry, LABELS.satisfied)];
    const title = entry.summary.replace(/^\S+ ?/, "");
    if (own) entries.set(own.slice(0, 7), entry);
    if (own || checked) entries.set(`${(own ?? checked)?.slice(0, 7)} ${title}`, entry).set(` ${title}`, entry);
  }
  return (subtask) => {
    const { commit = "", text } = details(subtask);
    const entry = entries.get(`${commit.slice(0, 7)} ${entryTitle(text)}`) ?? entries.get(commit.slice(0, 7));
    const found = Object.entries(LABELS).map(([key, label]) => [key, entry && bulletsOf(entry, label).join("\n")]);
    return Object.fromEntries(found.filter(([, text]) => text));
  };
}

function entryTitle(text: string): string {
  return oneLine(text.split(" — ", 1)[0] ?? "", 120);
}

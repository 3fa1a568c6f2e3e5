import { appendFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { inFolder, listIfExists, readIfExists } from "../system/files.ts";
import { journalFolder, parseRecord, type StateHome } from "./records.ts";

/** How one check ended. */
export interface CheckResult {
  /** The line that the shell ran. */
  command: string;
  /** Its exit code, which is 0 for a pass. */
  code: number;
}

export const costSchema = z.lazy(() => z.object({ usd: z.number(), unknownCalls: z.number() }));

const flaggedSchema = () => z.object({ path: z.string(), isDeleted: z.boolean(), isAdded: z.optional(z.boolean()) });

export const landingSchema = z.lazy(() =>
  z.object({
    token: z.string(),
    handle: z.string(),
    line: z.string(),
    hito: z.string(),
    id: z.string(),
    text: z.string(),
    commit: z.string(),
    /** The work already existed, so `commit` is the tip that was checked and not its own. */
    isSatisfied: z.boolean(),
    /** What its agent said of it, and proposed to do next. */
    summary: z.optional(z.string()),
    followUps: z.optional(z.array(z.string())),
    diffstat: z.object({ files: z.number(), added: z.number(), removed: z.number() }),
    /** The first few changed files. */
    files: z.array(z.string()),
    /** The existing tests that it changed or deleted, and the files of the checks that it touched at all. */
    alteredTests: z.array(flaggedSchema()),
    /** Workflows and instruction files. */
    sensitive: z.optional(z.array(flaggedSchema())),
    /** How it broke what was tested before, and why the audit let that pass. */
    audit: z.optional(z.object({ broke: z.string(), reason: z.string() })),
    /** Each failure that a second run on the same tree didn't repeat. */
    flakes: z.optional(z.array(z.string())),
    hosts: z.optional(z.object({ reached: z.array(z.string()), refused: z.array(z.string()) })),
    /** New source files that an ignore rule kept out of it, and the ref that holds them. */
    hidden: z.optional(z.object({ paths: z.array(z.string()), ref: z.string() })),
    checks: z.array(z.object({ command: z.string(), code: z.number() })),
    /** 0 when only the commit is known, and nothing of how it was made. */
    attempts: z.number(),
    /** Each attempt that failed, question and answer, in order. */
    history: z.optional(z.array(z.string())),
    cost: costSchema,
  })
);

/** All that the plan says of a landed subtask, kept so that it can be said again. */
export type Landing = z.infer<typeof landingSchema>;

export function recordLanding(home: StateHome, landing: Landing): void {
  const path = landingsFile(home, landing.hito);
  // The line feed comes first, to end a line that a crash cut short.
  inFolder(path, () => appendFileSync(path, `\n${JSON.stringify(landing)}`));
}

export function milestonesWithLandings(home: StateHome): Set<string> {
  return new Set(listIfExists(journalFolder(home, "landed")).map((name) => name.slice(0, -".jsonl".length)));
}

/** The file that was read last. A run asks again after each landing, which only added a line to it. */
let last = { text: "", byToken: new Map<string, Landing>() };

/** A milestone's landings on this machine, oldest first. */
export function landingsOf(home: StateHome, hito: string): Landing[] {
  const text = readIfExists(landingsFile(home, hito)) ?? "";
  if (text.slice(0, last.text.length) !== last.text) last = { text: "", byToken: new Map() };
  // Its last line may have been half written then.
  for (const line of text.slice(last.text.lastIndexOf("\n") + 1).split("\n")) {
    const landing = parseRecord(line, landingSchema);
    if (landing) last.byToken.set(landing.token, landing);
  }
  last.text = text;
  return [...last.byToken.values()];
}

function landingsFile(home: StateHome, hito: string): string {
  return join(journalFolder(home, "landed"), `${hito}.jsonl`);
}

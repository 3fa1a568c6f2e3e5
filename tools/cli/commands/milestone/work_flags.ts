import { resolve } from "node:path";
import { shortCommit } from "../../../../src/git/git.ts";
import { formatChecks } from "../../../../src/line/evidence.ts";
import type { Progress } from "../../../../src/project/caller.ts";
import { formatDetails, UsageError } from "../../../../src/text/errors.ts";
import { plural } from "../../../../src/text/plain.ts";
import type { Ended, EndRequest } from "../../../../src/tracker/end.ts";
import { printText, STDERR } from "../../screen/output.ts";
import { ask } from "../../screen/terminal.ts";
import type { FlagValues } from "../../usage/command.ts";

/** The flags that `end` and `update` share. */
export const WORK_FLAGS = {
  file: { value: "path", multiple: true, help: "a file that holds the work; it must exist" },
  symbol: { value: "name", multiple: true, help: "a name that must be in those files, or else in the project" },
  rev: { value: "commit", help: "the commit that holds the work" },
  wave: { value: "k/N", help: "k of its N waves are finished" },
  partial: { help: "some of the scope is left, so it stays [>]" },
  note: { value: "text", help: "a note for the Contexto" },
  next: { value: "text", help: "the next step, for whoever resumes" },
} as const;

export function workOf(flags: FlagValues<typeof WORK_FLAGS>): Omit<EndRequest, "id"> {
  const [, finished, total] = (/^W?(\d{1,3})\/(\d{1,3})$/i.exec(flags.wave ?? "") ?? []).map(Number);
  const wave = finished !== undefined && total !== undefined ? { finished, total } : undefined;
  if (flags.wave !== undefined && !wave) throw new UsageError(`--wave is like 1/3, not ${JSON.stringify(flags.wave)}`);
  const { symbol: symbols, rev: revision, partial: isPartial, note, next: nextStep } = flags;
  return { files: flags.file?.map((path) => resolve(path)), symbols, revision, wave, isPartial, note, nextStep };
}

export function shownProgress({ interruption }: { interruption(): AbortSignal }): Progress {
  return { signal: interruption(), onProgress: (text) => printText(STDERR, text) };
}

/** `--yes`, else a person's yes at the prompt. With neither, the answer is no. */
export async function confirm(question: string, flags: { yes?: boolean; json?: boolean }): Promise<boolean> {
  return Boolean(flags.yes) || (!flags.json && /^(y|yes|s|s[ií])$/i.test(await ask(`${question} [y/N] `) ?? ""));
}

export function endedText({ hito, id, state, files, commit, isUncommitted, results, failure }: Ended): string {
  const task = `${hito} ${id}`;
  const meaning = { " ": "free for someone else", ">": "in progress", "~": "waiting for approval" }[state];
  const naming = isUncommitted ? `to commit it and name the commit: ops milestone end ${task} --commit\n` : "";
  return `${hito}/${id} is [${state}], ${meaning}` + formatDetails({
    evidence: [
      files.length > 0 && plural(files.length, "file"),
      commit && shortCommit(commit),
      isUncommitted && "uncommitted",
    ]
      .filter(Boolean).join(", "),
    checks: results.length > 0 ? formatChecks(results) : undefined,
    failed: failure?.why,
    output: failure?.output,
    next: state === "~" && !failure
      ? `${naming}ops milestone done ${task}`
      : `ops milestone ${failure ? "end" : "start"} ${task}`,
  });
}

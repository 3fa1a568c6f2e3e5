import { posix } from "node:path";
import { isWithin } from "../../../src/system/files.ts";
import { findProgram } from "../../../src/system/find_program.ts";
import { shellWord } from "../../../src/text/plain.ts";
import type { CiJob } from "./ci/job.ts";
import { dangerIn, needsTheMachine, rewritesFiles, standaloneLinters } from "./read/meaning.ts";
import { reachedBy } from "./read/recipes.ts";
import { commandText, folderAt, type ScriptCommand } from "./read/shell_script.ts";
import type { ProjectPart } from "./toolchains/find_toolchains.ts";
import type { KnownCommand } from "./toolchains/toolchain.ts";

/** A command that might go into the settings. */
export interface CheckCandidate extends KnownCommand {
  /** To run from the project's root. */
  command: string;
  source: string;
  job?: CiJob;
  part: ProjectPart;
  /** The parts whose tests it runs. */
  covers: ProjectPart[];
  /** Every line that it reaches. */
  lines: string;
  objection?: string;
}

const FOLDER_FLAG = /^(make -C|npm --prefix|pnpm (-C|--dir)|(yarn|bun) --cwd|uv --directory)$/;

/** Those of a job's commands that a toolchain knows. Nothing else is ever taken from CI. */
export function candidatesIn(job: CiJob, parts: readonly ProjectPart[]): CheckCandidate[] {
  // After these, `make` runs a generated file, not the project's own.
  const isGenerated = /\bcmake\b|\.\/configure\b/.test(job.script);
  return job.commands.map(withFolderFlag).flatMap((written) => {
    if (isGenerated && written.words[0] === "make") return [];
    for (const part of parts.filter(({ folder }) => folder.path === (written.folder ?? "."))) {
      const found = part.recognise(written.words);
      if (!found) continue;
      const candidate = describe(found, part, parts, written);
      const objection = written.objection ?? candidate.objection ??
        (written.folder === undefined ? "it runs in a folder that only CI knows" : undefined) ??
        unmetNeed(candidate);
      return [{ ...candidate, job, objection, source: `${job.file}, job ${job.name}` }];
    }
    return [];
  });
}

export function usualCandidates(part: ProjectPart, parts: readonly ProjectPart[]): CheckCandidate[] {
  return part.checks.map((check) => describe(check, part, parts));
}

export function sourceOf({ folder, manifest }: ProjectPart): string {
  return posix.join(folder.path, manifest);
}

export function inFolderOf({ folder }: ProjectPart, command: string): string {
  return folder.path === "." ? command : `cd ${shellWord(folder.path)} && ${command}`;
}

/** Reads `make -C web test` as `make test` in `web`. */
export function withFolderFlag(command: ScriptCommand): ScriptCommand {
  const words = command.words.flatMap((word) => word.split(/(?<=^--(?:prefix|dir|cwd|directory))=/));
  const at = words.findIndex((word) => FOLDER_FLAG.test(`${words[0]} ${word}`));
  if (at < 0 || command.folder === undefined) return command;
  const rest = words.filter((_, index) => index !== at && index !== at + 1);
  return { ...command, words: rest, folder: folderAt(command.folder, words[at + 1]) };
}

function unmetNeed({ lines, part }: CheckCandidate): string | undefined {
  if (needsTheMachine(lines)) return "it needs Docker or root";
  const absent = part.isTaskRunner && standaloneLinters(lines).find((name) => !findProgram(name));
  return absent ? `${absent} isn't installed` : undefined;
}

function describe(
  found: KnownCommand,
  part: ProjectPart,
  parts: readonly ProjectPart[],
  written?: ScriptCommand,
): CheckCandidate {
  const text = commandText({ words: found.words, globs: written?.globs });
  const lines = reachedBy(text, part.folder);
  const reaches = ({ folder, testedBy }: ProjectPart): boolean =>
    testedBy.test(lines) &&
    (folder === part.folder ||
      ((part.folder.path === "." || isWithin(folder.path, part.folder.path)) &&
        lines.includes(posix.basename(folder.path))));
  const others = found.isRecipe ? parts.filter((other) => other !== part && reaches(other)) : [];
  // A Makefile's lines expect the project's own programs on PATH.
  const activation = part.isTaskRunner && /\b(python3?|pytest|ruff|mypy|flake8|black|coverage|tox)\b/.test(lines) &&
    !/\b(uv|poetry|pdm|pipenv) run\b/.test(lines) &&
    parts.find((other) => other.folder === part.folder && other.activation)?.activation;
  const variables = Object.entries({ ...written?.variables, ...found.variables })
    .map(([name, value]) => `${name}=${shellWord(value)}`);
  const start = !activation
    ? variables
    : activation.endsWith("&&")
    ? [activation, ...variables]
    : [...variables, activation];
  return {
    ...found,
    command: inFolderOf(part, [...start, text].join(" ")),
    source: sourceOf(part),
    part,
    covers: [part, ...others],
    lines,
    objection: dangerIn(lines) ?? (found.role === "lint" && rewritesFiles(lines) ? "it rewrites files" : undefined),
  };
}

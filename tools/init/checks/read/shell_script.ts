import { posix } from "node:path";
import shellQuote from "shell-quote";
import { ifPossible } from "../../../../src/system/files.ts";
import { splitLines } from "../../../../src/text/lines.ts";
import { shellWord } from "../../../../src/text/plain.ts";

/** One program that a script starts. */
export interface ScriptCommand {
  words: string[];
  /** Those of the words that the shell expands to files. */
  globs: string[];
  variables: Record<string, string>;
  /** From the project's root. Absent after a `cd` that can't be followed. */
  folder: string | undefined;
  /** Why it wouldn't do the same on its own. */
  objection?: string;
}

export const NEEDS_EXPRESSION = "it needs one of CI's expressions or variables";
export const CANNOT_FAIL = "its failure is ignored";
const ENTANGLED = "it is part of a larger shell command";

/** Stands for whatever is known only when the script runs. */
const UNKNOWN = "$…";
const OPENS_BLOCK = /^(if|for|while|until|case|function|\{)$/;
const CLOSES_BLOCK = /^(fi|done|esac|\})$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const WRAPPER = /^(env|time|exec|command|corepack)$/;

/** The commands of a script, each with the folder and the variables that the lines before it leave. */
export function readScript(script: string, start: string | undefined): ScriptCommand[] {
  const commands: ScriptCommand[] = [];
  const exported: Record<string, string> = {};
  let [folder, depth] = [start, 0];
  // What follows a here-document's start may be its text.
  const [readable = ""] = script.replace(/\\\r?\n/g, " ").split(/<<-?\s*['"]?[A-Za-z]/);
  for (const { words, globs, objection } of splitLines(readable).flatMap(splitLine)) {
    while (/^(then|else|do)$/.test(words[0] ?? "")) words.shift();
    if (OPENS_BLOCK.test(words[0] ?? "")) depth++;
    if (CLOSES_BLOCK.test(words[0] ?? "")) depth = Math.max(0, depth - 1);
    const isExport = words[0] === "export";
    const variables = { ...exported };
    while (words[0] === "export" || WRAPPER.test(words[0] ?? "") || ASSIGNMENT.test(words[0] ?? "")) {
      const [, name, value = ""] = ASSIGNMENT.exec(words.shift() ?? "") ?? [];
      if (name && !isExport) variables[name] = value;
      else if (name && depth === 0 && !value.includes("$")) exported[name] = value;
    }
    if (/^(cd|pushd|popd)$/.test(words[0] ?? "")) {
      folder = depth === 0 && !objection && folder !== undefined ? folderAt(folder, words[1]) : undefined;
    } else if (words.length > 0) {
      const isUnknown = [...words, ...Object.values(variables)].some((word) => /[$`]|^~/.test(word));
      const why = isUnknown ? NEEDS_EXPRESSION : objection ?? (depth > 0 ? ENTANGLED : undefined);
      commands.push({ words, globs, variables, folder, objection: why });
    }
  }
  return commands;
}

/** A path as CI writes it, from the project's root; absent when it is elsewhere or can't be known. */
export function folderAt(from: string, path: string | undefined): string | undefined {
  if (path === undefined || /[$`*]|^[/~-]/.test(path)) return undefined;
  const joined = posix.join(from, path, ".").replace(/\/$/, "");
  return /^\.\.(\/|$)/.test(joined) ? undefined : joined;
}

/** Words as a line that a shell reads back the same. */
export function commandText({ words, globs = [] }: { words: readonly string[]; globs?: readonly string[] }): string {
  return words.map((word) => globs.includes(word) && /^[\w*?[\]{},./=@:-]+$/.test(word) ? word : shellWord(word))
    .join(" ");
}

function splitLine(line: string): Pick<ScriptCommand, "words" | "globs" | "objection">[] {
  const plain = line.replace(/\$\{\{.*?\}\}|\$\([^()]*\)|\$\{[^}]*\}|`[^`]*`/g, () => "$_");
  const parts: ReturnType<typeof splitLine> = [{ words: [], globs: [] }];
  let objection: string | undefined;
  for (const token of ifPossible(() => shellQuote.parse(plain, () => UNKNOWN)) ?? []) {
    const part = parts.at(-1);
    if (typeof token === "string") part?.words.push(token);
    else if ("comment" in token) break;
    else if (token.op === "glob") {
      part?.words.push(token.pattern);
      part?.globs.push(token.pattern);
    } else {
      if (token.op === "||") objection = CANNOT_FAIL;
      else if (token.op !== "&&" && token.op !== ";") objection ??= ENTANGLED;
      parts.push({ words: [], globs: [] });
    }
  }
  return parts.map((part) => ({ ...part, objection }));
}

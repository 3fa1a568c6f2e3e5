import { posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import shellQuote from "shell-quote";

/** What the checks rest on, by paths from the project's root. */
export interface CheckScripts {
  /** Scripts that a check executes. */
  files: Set<string>;
  /** For each `package.json` or `deno.json`, the entries that a check runs. */
  entries: Map<string, Set<string>>;
}

type ReadFile = (path: string) => Promise<string | undefined>;

const SHELL = /^((ba|da|z|k)?sh|source|\.)$/;
const INTERPRETER = /^(node|python[\d.]*|ruby|perl|php|bun|tsx|deno)$/;
const WRAPPER =
  /^(\w+=.*|env|exec|time|command|nice|npx|cross-env|timeout|uv|poetry|pipenv|run|\d+[smh]?|-.*|if|then|else|!|\{)$/;
const LOOKS_LIKE_A_CHECK = /\.sh$|(^|[/_.-])(tests?|checks?|verify|lint|spec|ci)([/_.-]|$)/i;

/**
 * Follows the checks through package scripts to the files that they execute. `ownChecks`, from a subtask's line, often
 * run the very program that it changes, so only what looks like a check counts there, as it does inside a package script.
 */
export async function findCheckScripts(
  { checks, ownChecks }: { checks: readonly string[]; ownChecks: readonly string[] },
  read: ReadFile,
): Promise<CheckScripts> {
  const found: CheckScripts = { files: new Set(), entries: new Map() };

  async function followEntries(manifest: string, names: readonly string[]): Promise<void> {
    const entries = entriesOf(await read(manifest));
    const seen = found.entries.get(manifest) ?? new Set();
    found.entries.set(manifest, seen);
    for (const name of names) {
      const entry = entries[name] as string | { command?: string; dependencies?: string[] } | undefined;
      if (!entry || seen.has(name)) continue;
      seen.add(name);
      await follow(String(typeof entry === "string" ? entry : entry.command ?? ""), posix.dirname(manifest), false);
      if (typeof entry === "object" && Array.isArray(entry.dependencies)) {
        await followEntries(manifest, entry.dependencies);
      }
    }
  }

  async function follow(command: string, start: string, isDirect: boolean): Promise<void> {
    let folder = start;
    for (const words of simpleCommands(command)) {
      const [program = "", ...args] = words.slice(Math.max(0, words.findIndex((word) => !WRAPPER.test(word))));
      const name = posix.basename(program);
      const prefixAt = args.findIndex((arg) => ["--prefix", "--cwd", "--dir", "-C"].includes(arg));
      const inFolder = (path: string): string => posix.join(folder, prefixAt < 0 ? "" : args[prefixAt + 1] ?? "", path);
      const operands = args.filter((arg, index) => !arg.startsWith("-") && (prefixAt < 0 || index !== prefixAt + 1));
      const [operand = ""] = operands.filter((word) => !["run", "run-script", "task"].includes(word));
      const executes = (path: string, isShell = false): void => {
        if (isDirect || isShell || LOOKS_LIKE_A_CHECK.test(path)) found.files.add(posix.join(folder, path));
      };
      if (program.includes("/")) executes(program);
      if (name === "cd") folder = posix.join(folder, operand);
      else if (SHELL.test(name) && args.some((arg) => /^-\w*c$/.test(arg))) await follow(operand, folder, isDirect);
      else if (SHELL.test(name)) executes(operand, true);
      else if (name === "deno" && operands[0] === "task") {
        for (const manifest of ["deno.json", "deno.jsonc", "package.json"]) {
          await followEntries(inFolder(manifest), [operand]);
        }
      } else if (/^(npm|pnpm|yarn)$/.test(name) || (name === "bun" && operands[0] === "run")) {
        const script = operand === "t" ? "test" : operand;
        await followEntries(inFolder("package.json"), [`pre${script}`, script, `post${script}`]);
      } else if (INTERPRETER.test(name) && !args.some((arg) => /^(--test|-m|-c|-e)$/.test(arg))) executes(operand);
    }
  }

  for (const command of checks) await follow(command, ".", true);
  for (const command of ownChecks) await follow(command, ".", false);
  return found;
}

/** The scripts of a `package.json`, or the tasks of a `deno.json`. */
export function entriesOf(manifest: string | undefined): Record<string, unknown> {
  const parsed = parseJsonc((manifest ?? "").replace(/^\ufeff/, ""));
  return { ...parsed?.scripts, ...parsed?.tasks };
}

function simpleCommands(command: string): string[][] {
  return command.split("\n").flatMap((line) => {
    const commands: string[][] = [[]];
    // `${…}` is the shell's to expand, and the parser throws on forms that it doesn't know.
    for (const token of shellQuote.parse(line.replace(/\$\{[^}]*\}?/g, "_"), (name) => name === "PWD" ? "." : "_")) {
      if (typeof token === "string") commands.at(-1)?.push(token);
      else if ("op" in token && token.op !== "glob") commands.push([]);
    }
    return commands;
  });
}

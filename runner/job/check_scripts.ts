import { posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import shellQuote from "shell-quote";

/** What the checks rest on, by paths from the project's root. */
export interface CheckScripts {
  /** Scripts that a check executes. */
  files: Set<string>;
  /** Files that a check is given as its settings. */
  named: Set<string>;
  /** For each `package.json` or `deno.json`, the entries that a check runs. */
  entries: Map<string, Set<string>>;
}

export interface Checks {
  checks: readonly string[];
  /** From the subtask's own line. */
  ownChecks: readonly string[];
  /** The `package.json` files that a command across workspaces may reach. */
  packages: readonly string[];
}

const SHELL = /^((ba|da|z|k)?sh|source|\.)$/;
const INTERPRETER = /^(node|python[\d.]*|ruby|perl|php|bun|tsx|deno)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn)$/;
/** Programs that are given a script to read, not to run. */
const READER =
  /^(cat|grep|test|\[|ls|cp|mv|rm|diff|cmp|chmod|echo|printf|git|sed|shellcheck|shfmt|eslint|prettier|tsc|pytest|go|cargo|mypy|ruff)$/;
const LOOKS_LIKE_A_CHECK = /\.sh$|(^|[/_.-])(tests?|checks?|verify|lint|spec|ci)([/_.-]|$)/i;
const FOLDER_FLAG = /^(--prefix|--cwd|--dir|-C)$/;
const SETTINGS_FLAG = /^--(\w+-)?(config(-?file)?|rcfile|project|require|import|loader|opts|ignore-path|makefile)$/;
/** A short flag means something else to each program. */
const SHORT_SETTINGS_FLAG =
  /\b(g?make -f|tsc -p|(node|mocha|tape) -r|(pytest|tox|eslint|jest|vitest|rollup|webpack|playwright|rubocop|phpunit) -c)$/;

const WORKSPACE_WORD = /^(-w|-ws|-r|-F|--recursive|--filter|(--)?workspaces?)(=|$)/;

/**
 * Follows the checks through package scripts to the files that they execute. A subtask's own check often runs the very
 * program that it changes, so only what looks like a check counts there, as it does inside a package script.
 */
export async function findCheckScripts(
  { checks, ownChecks, packages }: Checks,
  read: (path: string) => Promise<string | undefined>,
): Promise<CheckScripts> {
  const found: CheckScripts = { files: new Set(), named: new Set(), entries: new Map() };

  async function followEntries(manifest: string, names: readonly string[]): Promise<void> {
    const entries = scriptsOf(await read(manifest));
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
      const [program = "", ...args] = withoutWrappers(words);
      const name = posix.basename(program);
      const operands = args.filter((arg) => !arg.startsWith("-"));
      const inFolder = (path: string): string =>
        posix.join(folder, args.find((_, index) => FOLDER_FLAG.test(args[index - 1] ?? "")) ?? "", path);
      const executes = (path: string): void => {
        if (isDirect || SHELL.test(name) || LOOKS_LIKE_A_CHECK.test(path)) found.files.add(posix.join(folder, path));
      };
      if (program.includes("/")) executes(program);
      for (const [index, arg] of args.entries()) {
        const [flag = "", value = args[index + 1]] = arg.split("=");
        const isSettings = SETTINGS_FLAG.test(flag) ||
          words.some((word) => SHORT_SETTINGS_FLAG.test(`${word} ${flag}`));
        if (isSettings && value) found.named.add(posix.join(folder, value));
      }
      if (name === "cd") folder = posix.join(folder, operands[0] ?? "");
      else if (SHELL.test(name) && args.some((arg) => /^-\w*c$/.test(arg))) {
        await follow(operands.join("\n"), folder, isDirect);
      } else if (name === "deno" && operands[0] === "task") {
        for (const manifest of ["deno.json", "deno.jsonc", "package.json"]) {
          await followEntries(inFolder(manifest), operands);
        }
      } else if (PACKAGE_MANAGER.test(name) || (name === "bun" && operands[0] === "run")) {
        const scripts = operands.map((word) => word === "t" ? "test" : word).flatMap((
          word,
        ) => [`pre${word}`, word, `post${word}`]);
        const reached = args.some((arg) => WORKSPACE_WORD.test(arg)) ? packages : [];
        for (const manifest of [inFolder("package.json"), ...reached]) await followEntries(manifest, scripts);
      } else if (SHELL.test(name) || INTERPRETER.test(name)) scriptsAmong(args).forEach(executes);
    }
  }

  for (const command of checks) await follow(command, ".", true);
  for (const command of ownChecks) await follow(command, ".", false);
  return found;
}

/** The scripts of a `package.json`, or the tasks of a `deno.json`. */
export function scriptsOf(manifest: string | undefined): Record<string, unknown> {
  const parsed = parseJsonc((manifest ?? "").replace(/^\ufeff/, ""));
  return { ...parsed?.scripts, ...parsed?.tasks };
}

/** Skips `env`, `timeout` and whatever else comes before the program that does the work. */
function withoutWrappers(words: readonly string[]): readonly string[] {
  const isProgram = (word: string): boolean => {
    const name = posix.basename(word);
    return [SHELL, INTERPRETER, PACKAGE_MANAGER, READER, /^cd$/].some((known) => known.test(name)) ||
      /^\.\/|\.sh$/.test(word);
  };
  const program = words.filter((word) => !/^\w+=/.test(word));
  return program[0]?.includes("/") && !program[0].startsWith("/")
    ? program
    : program.slice(Math.max(0, program.findIndex(isProgram)));
}

/** What an interpreter runs: its first operand, and before that whatever may be a flag's value, such as a preload. */
function scriptsAmong(args: readonly string[]): string[] {
  if (args.some((arg) => /^(--test|-m|-c|--eval)$/.test(arg))) return [];
  const operands = args.flatMap((arg, index) => /^(-|run$)/.test(arg) ? [] : [{ arg, flag: args[index - 1] ?? "" }]);
  const last = operands.findIndex(({ arg, flag }) =>
    !flag.startsWith("-") || (/\.\w+$/.test(arg) && !/^(-r|--require|--import|--loader)$/.test(flag))
  );
  return operands.slice(0, last < 0 ? undefined : last + 1).map(({ arg }) => arg);
}

function simpleCommands(command: string): string[][] {
  return command.split("\n").flatMap((line) => {
    const commands: string[][] = [[]];
    // An expansion that starts a path is taken for the project's folder. The parser throws on some others.
    const expanded = line.replace(/(\$\([^()]*\)|\$\{[^}]*\}|\$\w+)(?="?\/)/g, ".").replace(/\$\{[^}]*\}?/g, "_");
    for (const token of shellQuote.parse(expanded, () => "_")) {
      if (typeof token === "string") commands.at(-1)?.push(token);
      else if ("op" in token && token.op !== "glob") commands.push([]);
    }
    return commands;
  });
}

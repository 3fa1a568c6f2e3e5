// The only module that imports the argument parser.
import { parseArgs } from "node:util";
import { UsageError } from "../../../src/text/errors.ts";
import { likelyMeant } from "../../../src/text/nearest.ts";
import type { Command, Flags } from "./command.ts";

export function flagsOf(command: Command): Flags {
  return { ...command.flags, json: { help: "answer in JSON" }, help: { help: "show this help", short: "h" } };
}

export function parseArguments(
  command: Command,
  argv: readonly string[],
): { args: string[]; flags: Record<string, unknown> } {
  const known = flagsOf(command);
  const options = Object.fromEntries(
    Object.entries(known).map(([name, { value, short, multiple = false }]) => [
      name,
      { type: value ? "string" as const : "boolean" as const, multiple, ...short && { short } },
    ]),
  );
  // Not strict, so that the messages are ours and the same on every runtime.
  const { values, positionals, tokens } = parseArgs({ args: [...argv], options, strict: false, tokens: true });
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const flag = Object.hasOwn(known, token.name) ? known[token.name] : undefined;
    if (!flag) {
      const guess = likelyMeant(token.name, Object.keys(known));
      throw new UsageError(`unknown option ${token.rawName}${guess ? `; did you mean --${guess}?` : ""}`);
    }
    const lacksValue = token.value === undefined || (!token.inlineValue && /^--[a-z-]+$/.test(token.value));
    if (flag.value && lacksValue) {
      throw new UsageError(`${token.rawName} needs a value: --${token.name} <${flag.value}>`);
    }
    if (!flag.value && token.value !== undefined) throw new UsageError(`${token.rawName} takes no value`);
  }
  if (!values.help) checkCount(command.args?.match(/<[^>]+>|\[[^\]]+\]/g) ?? [], positionals);
  return { args: positionals, flags: values };
}

/** A flag's value as a number. Which numbers will do is for the operation to say. */
export function numberFlag(name: string, value: string | undefined): number | undefined {
  if (value === undefined || /^-?\d{1,9}(\.\d+)?$/.test(value)) return value === undefined ? undefined : Number(value);
  throw new UsageError(`--${name} must be a number, not ${JSON.stringify(value)}`);
}

function checkCount(wanted: readonly string[], given: readonly string[]): void {
  const missing = wanted.filter((name) => name.startsWith("<"))[given.length];
  if (missing) throw new UsageError(`${missing} is missing`);
  if (given.length > wanted.length && !wanted.at(-1)?.includes("...")) {
    throw new UsageError(`unexpected argument ${JSON.stringify(given[wanted.length])}`);
  }
}

import { readSituation } from "../../../src/line/situation.ts";
import { readSettings } from "../../../src/settings/parse_settings.ts";
import { diskFiles } from "../../../src/store/disk_files.ts";
import { locate } from "../../../src/store/locate.ts";
import { shellWord } from "../../../src/text/plain.ts";
import { flagsOf } from "../usage/arguments.ts";
import { type Command, defineCommand, type Listed } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[words...]",
  details: "Prints what the last word may be completed to. The scripts of `ops completions` call it.",
  example: "ops complete -- milestone cl",
  async run({ args, commands }) {
    const typed = args.at(-1) ?? "";
    // The shell puts these on the command line as they are, so a name that needs quoting isn't offered.
    const words = (await candidates(args.slice(0, -1), typed, commands)).filter((word) =>
      word.startsWith(typed) && shellWord(word) === word
    );
    return { json: words, text: [...new Set(words)].join("\n") };
  },
});

async function candidates(before: string[], typed: string, commands: Record<string, Listed>): Promise<string[]> {
  const shown = Object.keys(commands).filter((name) => commands[name]?.summary).map((name) => name.split(" "));
  const further = shown.filter((name) => name.slice(0, -1).join() === before.join()).map((name) => name.at(-1) ?? "");
  const name = [before.slice(0, 2), before.slice(0, 1)].map((words) => words.join(" ")).find((name) =>
    Object.hasOwn(commands, name)
  );
  const command = name && (await commands[name]?.load())?.command;
  if (!name || !command) return further;
  const flags = flagsOf(command);
  if (typed.startsWith("-")) return Object.keys(flags).map((flag) => `--${flag}`);

  const takesValue = (word = ""): boolean => word.startsWith("--") && flags[word.slice(2)]?.value !== undefined;
  const given = before.filter((word, index) => !word.startsWith("-") && !takesValue(before[index - 1])).slice(
    name.split(" ").length,
  );
  const wanted = takesValue(before.at(-1)) ? before.at(-1) : command.args?.match(/[\w.]+/g)?.[given.length];
  return [
    ...further,
    ...namesFor(name === "resolve" && wanted === "name" ? "gate" : wanted?.replace(/^--|\.{3}$/g, ""), given[0]),
  ];
}

/** From this clone's own files: a key press must not wait for a remote. */
function namesFor(kind: string | undefined, hito = ""): string[] {
  if (!kind || !/^(line|name|milestone|gate|X\.Y)$/.test(kind)) return [];
  const files = diskFiles(locate(process.cwd()));
  const { plan, gates, lines } = readSituation(files, readSettings(files).settings);
  if (kind === "line") return lines;
  if (kind === "X.Y") return plan.find(hito)?.subtasks.map(({ id }) => id) ?? [];
  if (kind !== "gate") return plan.milestones.map(({ slug }) => slug);
  return [...gates.stops, ...gates.checkpoints, ...gates.humanActions].filter(({ isResolved }) => !isResolved).map((
    { name },
  ) => name);
}

import { type Files, SETTINGS_FILE } from "../plan/files.ts";
import { isLineName, LINE_NAME_FIX } from "../plan/line.ts";
import { errorIn, type Fault, type Problem, warningIn } from "../text/fault.ts";
import { splitLines } from "../text/lines.ts";
import { nearest } from "../text/nearest.ts";
import { oneLine } from "../text/plain.ts";
import { isMapping, lineOfKey, parseYaml, type YamlMapping } from "../text/yaml.ts";
import { SETTING_KEYS, type Settings, settingsSchema } from "./schema.ts";

const SKILL_KEYS = ["custom_notes"];

/** Validates `config.yml`. With any error among the faults, the settings are empty. */
export function parseSettings(file: string, text: string): { settings: Settings; faults: Fault[] } {
  const yaml = parseYaml(text);
  if ("problem" in yaml) return { settings: {}, faults: [errorIn(file, yaml.problem)] };
  const data = withoutBlanks(yaml.data);
  const at = (path: readonly PropertyKey[], message: string, fix: string): Problem => ({
    line: lineOfKey(text, path),
    message,
    fix,
  });
  const faults: Fault[] = [];

  const topKeys = SETTING_KEYS.top;
  for (const key of Object.keys(data).filter((key) => !topKeys.includes(key) && !SKILL_KEYS.includes(key))) {
    // A runner key that lost its indent would otherwise turn a checkpoint or a guard off in silence.
    if (SETTING_KEYS.runner.includes(key)) {
      faults.push(errorIn(file, at([key], `\`${key}\` is outside \`runner:\``, "indent it under `runner:`")));
    } else {
      const known = topKeys.find((known) => known === key.trim().toLowerCase());
      const fix = `did you mean \`${known ?? nearest(key, topKeys)}\`?`;
      // A key may be there only to hold what others merge in.
      if (!known && /^[^#]*:\s+&\S/.test(splitLines(text)[lineOfKey(text, [key]) - 1] ?? "")) continue;
      faults.push((known ? errorIn : warningIn)(file, at([key], `unknown key ${JSON.stringify(key)}`, fix)));
    }
  }
  for (const name of Object.keys(isMapping(data.lines) ? data.lines : {}).filter((name) => !isLineName(name))) {
    faults.push(errorIn(file, at(["lines", name], `${JSON.stringify(name)} isn't a line name`, LINE_NAME_FIX)));
  }

  const result = settingsSchema(data).safeParse(data);
  for (const issue of result.error?.issues ?? []) {
    const where = issue.path.join(".");
    if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys) {
        const fix = `did you mean \`${nearest(key, keysUnder(issue.path))}\`?`;
        faults.push(errorIn(file, at([...issue.path, key], `unknown key ${JSON.stringify(key)} under ${where}`, fix)));
      }
    } else {
      const value = issue.path.reduce<unknown>((parent, key) => (parent as YamlMapping)?.[key as string], data);
      const shown = typeof value === "string" ? JSON.stringify(oneLine(value, 60)) : "this value";
      faults.push(errorIn(file, at(issue.path, `${where} can't be ${shown}`, `write ${issue.message}`)));
    }
  }
  const isValid = faults.every((fault) => fault.severity !== "error");
  return { settings: (isValid && result.data) || {}, faults };
}

function keysUnder(path: readonly PropertyKey[]): string[] {
  if (path[0] === "milestone_sync") return SETTING_KEYS.sync;
  const depthInRunner = path.length - (path[0] === "lines" ? 2 : 1);
  if (depthInRunner === 0) return SETTING_KEYS.runner;
  if (path.at(-1) === "commit") return SETTING_KEYS.commit;
  return path.at(-1) === "agent" ? ["command", "acp", "cli", "env", "model"] : ["simple", "complejo"];
}

/** A key with no value is an absent key, except that it still declares a line. */
function withoutBlanks(mapping: YamlMapping, path: readonly string[] = []): YamlMapping {
  const entries = Object.entries(mapping).flatMap(([key, value]) => {
    if (value === null || value === "" || value === "~" || value === "null") {
      return path.join() === "lines" ? [[key, {}]] : [];
    }
    return [[key, isMapping(value) && path.length < 3 ? withoutBlanks(value, [...path, key]) : value]];
  });
  return Object.fromEntries(entries);
}

export function readSettings(files: Files): { settings: Settings; faults: Fault[] } {
  const text = files.read(SETTINGS_FILE) ?? "";
  if (typeof text === "string") return parseSettings(SETTINGS_FILE, text);
  return { settings: {}, faults: [errorIn(SETTINGS_FILE, { line: 1, ...text })] };
}

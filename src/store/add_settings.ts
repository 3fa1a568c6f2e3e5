import { SETTINGS_FILE, textOf } from "../plan/files.ts";
import { OpsError } from "../text/errors.ts";
import { applySplices } from "../text/lines.ts";
import { parseYaml } from "../text/yaml.ts";
import { localStore } from "./local_store.ts";
import type { Location } from "./locate.ts";

/** YAML for top-level keys of `config.yml`, by key. */
export type SettingsBlocks = Record<string, string>;

/** Appends to `config.yml` each block whose top-level key it lacks, and says whether there was one. */
export async function addSettings(location: Location, blocks: SettingsBlocks): Promise<boolean> {
  const { result } = await localStore(location).change((draft) => {
    const text = textOf(draft, SETTINGS_FILE) ?? "";
    const added = withBlocks(text, blocks, draft.shown(SETTINGS_FILE));
    if (added !== text) draft.write(SETTINGS_FILE, added);
    return added !== text;
  }, { summary: "add settings" });
  return result;
}

/** The settings in `text`, with each block whose key they lack. `file` names them in an error. */
export function withBlocks(text: string, blocks: SettingsBlocks, file: string): string {
  const keysOf = (yaml: string): string[] | undefined => {
    const parsed = parseYaml(yaml);
    return "data" in parsed ? Object.keys(parsed.data) : undefined;
  };
  const missing = Object.keys(blocks).filter((key) => !keysOf(text)?.includes(key));
  if (missing.length === 0) return text;
  const addition = (text === "" || /[\r\n]$/.test(text) ? "" : "\n") + missing.map((key) => blocks[key]).join("");
  const added = applySplices(text, [{ start: text.length, end: text.length, text: addition }]);
  if (missing.every((key) => keysOf(added)?.includes(key))) return added;
  throw new OpsError(`cannot add to ${file} as it is written`, { "add by hand": addition });
}

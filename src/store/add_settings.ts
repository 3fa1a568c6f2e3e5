import { SETTINGS_FILE, textOf } from "../plan/files.ts";
import { OpsError } from "../text/errors.ts";
import { applySplices } from "../text/lines.ts";
import { parseYaml } from "../text/yaml.ts";
import { localStore } from "./local_store.ts";
import type { Location } from "./locate.ts";

/** Appends to `config.yml` each block whose top-level key it lacks, and says whether there was one. */
export async function addSettings(location: Location, blocks: Record<string, string>): Promise<boolean> {
  const { result } = await localStore(location).change((draft) => {
    const text = textOf(draft, SETTINGS_FILE) ?? "";
    const keysOf = (yaml: string): string[] | undefined => {
      const parsed = parseYaml(yaml);
      return "data" in parsed ? Object.keys(parsed.data) : undefined;
    };
    const missing = Object.keys(blocks).filter((key) => !keysOf(text)?.includes(key));
    if (missing.length === 0) return false;
    const addition = (text === "" || /[\r\n]$/.test(text) ? "" : "\n") + missing.map((key) => blocks[key]).join("");
    const added = applySplices(text, [{ start: text.length, end: text.length, text: addition }]);
    if (!missing.every((key) => keysOf(added)?.includes(key))) {
      throw new OpsError(`cannot add to ${draft.shown(SETTINGS_FILE)} as it is written`, { "add by hand": addition });
    }
    draft.write(SETTINGS_FILE, added);
    return true;
  }, { summary: "add settings" });
  return result;
}

import { SETTINGS_FILE, textOf } from "../plan/files.ts";
import { addSettings, type SettingsBlocks } from "../store/add_settings.ts";
import { localStore } from "../store/local_store.ts";
import { type Project, sharedStoreOf } from "./project.ts";

/** Adds the blocks that the settings lack. A central store's travel with no code, so they are published too. */
export async function extendSettings(project: Project, blocks: SettingsBlocks): Promise<boolean> {
  const store = project.centralStore ? sharedStoreOf(project) : undefined;
  if (!store) return addSettings(project, blocks);
  // First, since blocks that a failed push left on the disk would never be added again.
  await store.change(() => {}, { summary: "add settings", settings: blocks, publishes: () => false, isAlone: true });
  const { branch } = store;
  const blob = await store.session(() => branch.objects.read(`${branch.noted()?.tip}:${branch.pathOf(SETTINGS_FILE)}`));
  const published = blob?.bytes.toString() ?? "";
  // A teammate may have added the same keys first, and then theirs stand.
  const { draft } = await localStore(project).change((draft) => {
    if (published.startsWith(textOf(draft, SETTINGS_FILE) ?? "")) draft.write(SETTINGS_FILE, published);
  }, { summary: "add settings" });
  return await addSettings(project, blocks) || draft.writes.size > 0;
}

import { type Files, MILESTONES, textOf } from "../plan/files.ts";
import { refuseFaults } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { parseSettings } from "../settings/parse_settings.ts";
import { addSettings } from "../store/add_settings.ts";
import { chooseProfile, type Profile, profileBlocks } from "./role_presets.ts";

export const LEGACY_ROLES = `${MILESTONES}/roles.yml`;

/** The profile that an old `roles.yml` stands for. Such a file was only ever written for Drupal projects. */
export function legacyProfile(files: Files): Profile | undefined {
  const text = textOf(files, LEGACY_ROLES);
  if (text === undefined) return undefined;
  const { settings, faults } = parseSettings(LEGACY_ROLES, /^roles:/m.test(text) ? text : `roles:\n${text}`);
  refuseFaults(files, faults);
  const preset = chooseProfile({ projectType: "drupal" });
  return { ...preset, roles: settings.roles ?? preset.roles };
}

/** Moves the roles of an old `roles.yml` into the settings. */
export async function migrateRoles(caller: Caller): Promise<void> {
  const project = await writableProjectOf(caller);
  const profile = legacyProfile((await project.store.read()).files);
  if (!profile || project.settings.roles) return;
  await addSettings(project, profileBlocks(profile));
  await changePlan(project, (draft) => draft.remove(LEGACY_ROLES), { summary: "migrate roles.yml" });
}

import { identityOf } from "../git/identity.ts";
import { Draft } from "../plan/draft.ts";
import { SETTINGS_FILE } from "../plan/files.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { extendSettings } from "../project/extend_settings.ts";
import { type Project, writableProjectOf } from "../project/project.ts";
import { UsageError } from "../text/errors.ts";
import { createMilestone, findDuplicate, type MilestoneOutline, slugFrom } from "./new_milestone.ts";
import { refusePublished } from "./publishers.ts";
import { chooseProfile, legacyProfile, profileBlocks, type ProfileChoice } from "./role_presets.ts";

/** The answer of `ops milestone init`. */
export interface Initialised {
  /** Its file's name, without `.md`. */
  slug: string;
  /** As its front matter has it. */
  name: string;
  /** Where it was written. */
  file: string;
  /** How many it starts with. */
  subtasks: number;
  /** What was added to the settings, when they had no roles. */
  settings?: { file: string; projectType: string; industry: string; roles: string[] };
}

/**
 * Starts a milestone. A project with no roles gets them first, from the presets that `choice` names. `fillIn` adds to
 * the outline once its name is known to be free, before anything is written.
 */
export async function initMilestone(
  caller: Caller,
  outline: MilestoneOutline,
  choice: ProfileChoice = {},
  fillIn?: (withRoles: Project) => Promise<Partial<MilestoneOutline>>,
): Promise<Initialised> {
  if (!Number.isFinite(outline.order ?? 0)) throw new UsageError(`order must be a number, not ${outline.order}`);
  const project = await writableProjectOf(caller);
  const [{ files }, { handle }] = await Promise.all([project.store.read(), identityOf(project.git)]);
  const { project_type: projectType, industry, roles } = project.settings;
  const isChosen = Boolean(choice.projectType || choice.industry || choice.roles?.length);
  const profile = roles ? undefined : (!isChosen && legacyProfile(files)) ||
    chooseProfile({ ...choice, projectType: choice.projectType ?? projectType, industry: choice.industry ?? industry });
  if (roles && isChosen) project.warn(`${files.shown(SETTINGS_FILE)} already has roles, and they are kept`);
  const settings = { ...project.settings, roles: roles ?? profile?.roles };
  await refusePublished(project, findDuplicate(files, outline.slug ?? slugFrom(outline.name)));
  // Tried in memory first, so that a name that is refused leaves no settings behind.
  const { slug } = createMilestone(new Draft(files, new Date()), outline, settings);
  const whole = { ...outline, ...await fillIn?.({ ...project, settings }) };
  if (profile) await extendSettings(project, profileBlocks(profile));
  const { name, file, subtasks } = await changePlan(project, (draft) => createMilestone(draft, whole, settings), {
    summary: `init ${slug} by ${handle}`,
  });
  return {
    slug,
    name,
    file: files.shown(file),
    subtasks: subtasks.length,
    settings: profile && { ...profile, file: files.shown(SETTINGS_FILE), roles: profile.roles.map(({ name }) => name) },
  };
}

import { type Files, MILESTONES, textOf } from "../plan/files.ts";
import { refuseFaults } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { extendSettings } from "../project/extend_settings.ts";
import { writableProjectOf } from "../project/project.ts";
import { parseSettings } from "../settings/parse_settings.ts";
import { OpsError } from "../text/errors.ts";
import { yamlString } from "../text/yaml.ts";

const WEB = "Frontend, UX/UI, Backend, QA, CTO";
const ENTERPRISE = "Backend, Frontend, DevOps, QA, Arquitecto";

export const INDUSTRIES: Record<string, string> = {
  "software-dev": "Frontend, UX/UI, Backend, QA, Sitebuilding, CTO",
  consulting: "Strategy, Research, Analyst, Manager, Partner",
  audit: "Staff, Senior, Manager, Partner, Technical Review, Quality",
  legal: "Associate, Senior Associate, Partner, Paralegal, Compliance",
  creative: "Creative, Art Director, Strategy, Account, Production, Media",
  research: "PI, Postdoc, PhD Student, Lab Tech, Statistician, Ethics",
  pharma: "Regulatory, Clinical, QA, Medical, R&D, Pharmacovigilance, Legal",
  fintech: "Product, Engineering, Risk, Compliance, Operations, Legal",
  ecommerce: "Merchandising, Marketing, Operations, CX, Tech, Finance",
  industrial: "Engineering, Production, Quality, Supply Chain, Maintenance, EHS",
  custom: "",
};

/** Each project type's roles, where they differ from those of software-dev. */
export const PROJECT_TYPES: Record<string, string> = {
  drupal: "",
  laravel: WEB,
  react: WEB,
  "react-native": "",
  nextjs: "Frontend, UX/UI, Backend, QA, DevOps, CTO",
  vue: WEB,
  nuxt: WEB,
  wordpress: "",
  symfony: "",
  django: WEB,
  fastapi: "",
  rails: "",
  "spring-boot": ENTERPRISE,
  java: "",
  dotnet: ENTERPRISE,
  "mobile-ios": "iOS Dev, UX/UI, Backend, QA, Release Manager",
  "mobile-android": "Android Dev, UX/UI, Backend, QA, Release Manager",
  "non-code": "",
  custom: "",
};

export interface Profile {
  projectType: string;
  industry: string;
  roles: { name: string; description?: string }[];
}

/** Where a project's first roles come from. */
export interface ProfileChoice {
  /** A preset such as `react` or `django`; the default is the one in the settings, else `custom`. */
  projectType?: string;
  /** A preset such as `legal`; the default is the settings', else `software-dev`, or `custom` with `roles`. */
  industry?: string;
  /** In place of a preset's. */
  roles?: readonly string[];
}

export function chooseProfile({ projectType = "custom", industry, roles = [] }: ProfileChoice): Profile {
  if (projectType === "non-code" && !industry && roles.length === 0) {
    throw new OpsError("a non-code project needs --industry", { industries: Object.keys(INDUSTRIES).join(", ") });
  }
  industry ??= roles.length > 0 ? "custom" : "software-dev";
  const [ofType, ofIndustry] = [
    preset(PROJECT_TYPES, projectType, "project type"),
    preset(INDUSTRIES, industry, "industry"),
  ];
  const names = roles.length > 0 ? roles : ((industry === "software-dev" && ofType) || ofIndustry).split(", ");
  if (!names[0]) throw new OpsError("a custom industry has no preset roles", { fix: 'add --roles "Writer, Editor"' });
  return { projectType, industry, roles: names.map((name) => ({ name })) };
}

/** The profile as blocks of `config.yml`, by key. */
export function profileBlocks({ projectType, industry, roles }: Profile): Record<string, string> {
  const items = roles.map(({ name, description }) =>
    `  - name: ${yamlString(name)}\n${description ? `    description: ${yamlString(description)}\n` : ""}`
  );
  return {
    project_type: `project_type: ${projectType}\n`,
    industry: `industry: ${industry}\n`,
    roles: `roles:\n${items.join("")}`,
  };
}

function preset(presets: Record<string, string>, name: string, kind: string): string {
  if (Object.hasOwn(presets, name)) return presets[name] ?? "";
  throw new OpsError(`unknown ${kind} ${JSON.stringify(name)}`, { "give one of": Object.keys(presets).join(", ") });
}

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
  await extendSettings(project, profileBlocks(profile));
  await changePlan(project, (draft) => draft.remove(LEGACY_ROLES), { summary: "migrate roles.yml" });
}

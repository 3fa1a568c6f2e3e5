import * as z from "zod/mini";
import { lazy } from "../text/lazy.ts";
import { isMapping } from "../text/yaml.ts";

export const AGENT_NAMES = ["claude", "codex", "gemini", "opencode"] as const;

/** A coding CLI that needs no more than its name in the settings. */
export type AgentName = "claude" | "codex" | "gemini" | "opencode";

const EVERY_KEY = Symbol();
const KEY_VALUES = "a set of `key: value` lines";

// YAML is read with every scalar as a string, so these schemas also convert.
const text = (wanted: string) => z.string(wanted).check(z.trim(), z.minLength(1, wanted));
const converted = <T>(wanted: string, convert: (value: string) => T | undefined) =>
  z.pipe(
    z.string(wanted).check(z.refine((value) => convert(value) !== undefined, wanted)),
    z.transform((value) => convert(value) as T),
  );
const number = (wanted: string, accepts: (value: number) => boolean) =>
  converted(wanted, (value) => /^\d*\.?\d+$/.test(value) && accepts(Number(value)) ? Number(value) : undefined);
const oneOrMany = (wanted: string) =>
  z.pipe(z.union([text(wanted), z.array(text(wanted))], wanted), z.transform((value) => [value].flat()));

const flag = () => converted("true or false", (value) => /^(true|false)$/i.test(value) ? /^t/i.test(value) : undefined);
const count = () => number("a whole number from 1", (value) => Number.isInteger(value) && value >= 1);
const minutes = () => number("a number of minutes above 0, up to 20000", (value) => value > 0 && value <= 20_000);
const commands = () => oneOrMany("a command or a list of commands (quote one that holds `: `)");
const isInside = (path: string): boolean => !/^(\/|\.\/*$|~)|(^|\/)\.\.(\/|$)/.test(path);
const variables = () =>
  z.record(
    z.string().check(z.regex(/^[A-Za-z_]\w*$/)),
    z.string("a value"),
    "a set of `NAME: value` lines",
  );
const port = () =>
  number("a port from 1 to 65535", (value) => Number.isInteger(value) && value >= 1 && value <= 65_535);
const NETWORK = "public, none, host, or a list of hosts such as [public, db.internal, '*.example.com']";
const isHost = (word: string): boolean => /^((\*\.)?[\w.-]+|\[[\da-f:.]+\])(:\d+)?$/i.test(word);
const modelName = () => z.optional(text("a model's name"));

const model = lazy(() =>
  z.union(
    [text("a model's name"), z.strictObject({ simple: modelName(), complejo: modelName() })],
    "a model's name, or { simple: haiku, complejo: opus }",
  )
);
const AGENT = `${AGENT_NAMES.join(", ")}, { command: "sh build.sh" }, { acp: "copilot --acp" }, or a list of them`;
const agent = lazy(() =>
  z.union([
    z.enum(AGENT_NAMES),
    z.strictObject({ cli: z.enum(AGENT_NAMES), model: z.optional(model()) }),
    z.strictObject({ command: text("a command"), env: z.optional(variables()), model: z.optional(model()) }),
    z.strictObject({ acp: text("a command"), env: z.optional(variables()), model: z.optional(model()) }),
  ], AGENT)
);

const COMMIT = {
  style: () => z.enum(["plain", "conventional"], "plain or conventional"),
  sign: flag,
};

const RUNNER = {
  humanCheckpointBetweenMilestones: flag,
  agent: () =>
    z.pipe(
      z.union([agent(), z.array(agent()).check(z.minLength(1, AGENT))], AGENT),
      z.transform((value) => [value].flat()),
    ),
  model,
  verify: commands,
  verifyMilestone: commands,
  setup: commands,
  fix: commands,
  cache: () =>
    z.pipe(
      oneOrMany("a list of paths"),
      z.array(z.string().check(z.refine(isInside, "a path inside the project"))),
    ),
  copy: () => oneOrMany("a list of paths"),
  base: () => text("a branch's name"),
  jobs: count,
  checkJobs: count,
  attempts: count,
  taskMinutes: minutes,
  idleMinutes: minutes,
  budgetUsd: () => number("an amount of dollars, such as 20", (value) => value >= 0),
  protect: () => oneOrMany("a list of patterns, as in .gitignore"),
  sandbox: flag,
  writable: () => oneOrMany("a list of paths"),
  readable: () => oneOrMany("a list of paths"),
  env: variables,
  network: () =>
    oneOrMany(NETWORK).check(
      z.refine(
        (hosts) => hosts.every(isHost) && (hosts.length === 1 || !hosts.some((word) => /^(none|host)$/.test(word))),
        NETWORK,
      ),
    ),
  ports: () => z.pipe(oneOrMany("a list of ports"), z.array(port())),
  services: commands,
  commit: (given: unknown) => z.strictObject(shapeFor(COMMIT, given), "{ style: conventional, sign: true }"),
  review: flag,
  notify: () => text("a command"),
  allowPush: flag,
  leaseMinutes: minutes,
};

const runnerSchema = (given: unknown) => z.strictObject(shapeFor(RUNNER, given), KEY_VALUES);

const SYNC = {
  enabled: flag,
  branch: () => text("a branch's name"),
  path: () => text("a folder"),
};

const role = () =>
  z.union([
    z.object({ name: text("a role's name"), description: z.optional(z.string()) }),
    z.pipe(text("a role's name"), z.transform((name) => ({ name, description: undefined }))),
  ], "a role, such as `- name: Backend`");

const SETTINGS = {
  project_type: () => z.string("a word"),
  industry: () => z.string("a word"),
  roles: () => z.array(role(), "a list of roles"),
  minVersion: () => z.string("a version such as 0.1.0").check(z.regex(/^\d+(\.\d+){0,2}$/, "a version such as 0.1.0")),
  milestone_sync: (given: unknown) => z.strictObject(shapeFor(SYNC, given), KEY_VALUES),
  runner: runnerSchema,
  lines: () => z.record(z.string(), runnerSchema(EVERY_KEY), "a line's name, then its settings"),
};

/** Other top-level keys are allowed: the milestone skill keeps its own in the same file. */
export const settingsSchema = (given: unknown) => z.object(shapeFor(SETTINGS, given));

/** The keys that each group of settings takes. */
export const SETTING_KEYS: Record<"top" | "runner" | "commit" | "sync", string[]> = {
  top: Object.keys(SETTINGS),
  runner: Object.keys(RUNNER),
  commit: Object.keys(COMMIT),
  sync: Object.keys(SYNC),
};

type Makers = Record<string, (given: unknown) => z.ZodMiniType>;
type OptionalShape<Of extends Makers> = { [Key in keyof Of]: z.ZodMiniOptional<ReturnType<Of[Key]>> };

/** Makes schemas only for the keys that are given: making them all takes a tenth of a query's time. */
function shapeFor<Of extends Makers>(makers: Of, given: unknown): OptionalShape<Of> {
  const values = isMapping(given) ? given : {};
  const needed = Object.entries(makers).filter(([key]) => given === EVERY_KEY || key in values);
  return Object.fromEntries(
    needed.map(([key, make]) => [key, z.optional(make(given === EVERY_KEY ? given : values[key]))]),
  ) as OptionalShape<Of>;
}

// The types are spelt out, since a published package can't infer them. `SchemasAgree` holds them to the schemas.

/** `config.yml`, validated. */
export type Settings = {
  project_type?: string;
  industry?: string;
  roles?: { name: string; description?: string }[];
  minVersion?: string;
  milestone_sync?: { enabled?: boolean; branch?: string; path?: string };
  runner?: RunnerSettings;
  lines?: Record<string, RunnerSettings>;
};

type ModelSetting = string | { simple?: string; complejo?: string };

type AgentSetting =
  | AgentName
  | { cli: AgentName; model?: ModelSetting }
  | { command: string; env?: Record<string, string>; model?: ModelSetting }
  | { acp: string; env?: Record<string, string>; model?: ModelSetting };

type RunnerSettings = {
  humanCheckpointBetweenMilestones?: boolean;
  agent?: AgentSetting[];
  model?: ModelSetting;
  verify?: string[];
  verifyMilestone?: string[];
  setup?: string[];
  fix?: string[];
  cache?: string[];
  copy?: string[];
  base?: string;
  jobs?: number;
  checkJobs?: number;
  attempts?: number;
  taskMinutes?: number;
  idleMinutes?: number;
  budgetUsd?: number;
  protect?: string[];
  sandbox?: boolean;
  writable?: string[];
  readable?: string[];
  env?: Record<string, string>;
  network?: string[];
  ports?: number[];
  services?: string[];
  commit?: { style?: "plain" | "conventional"; sign?: boolean };
  review?: boolean;
  notify?: string;
  allowPush?: boolean;
  leaseMinutes?: number;
};

/** With every key required, so that one which only one side has is a difference. */
type Filled<T> = T extends (infer Item)[] ? Filled<Item>[]
  : T extends object ? { [Key in keyof T & string]: Filled<T[Key]> }
  : T;
type Fits<Narrow extends Wide, Wide> = Narrow;
type Inferred = Filled<z.infer<ReturnType<typeof settingsSchema>>>;

/** Fails to compile when `Settings` and the schemas differ. */
export type SchemasAgree = [Fits<Inferred, Filled<Settings>>, Fits<Filled<Settings>, Inferred>];

import { dirname, join, posix } from "node:path";
import * as z from "zod/mini";
import { isLineName } from "../plan/line.ts";
import { lineSettings } from "../settings/line_settings.ts";
import type { Settings } from "../settings/schema.ts";
import { errorMessage, OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";
import { yamlString } from "../text/yaml.ts";
import { readSource } from "./source_files.ts";

const schema = z.partial(z.object({
  workspaceRoots: z.array(z.object({ name: z.optional(z.string()), path: z.string(), verify: z.optional(z.string()) })),
  runner: z.partial(z.object({ humanCheckpointBetweenMilestones: z.boolean(), allowPush: z.boolean() })),
  lines: z.record(z.string(), z.unknown()),
}));

export interface CauceConfig {
  /** The check of each root inside the project, as a command to run from the project's own root. */
  roots: { path: string; check: string }[];
  hasCheckpoints: boolean;
  lines: string[];
  leftOut: string[];
}

export function readCauceConfig(planning: string): CauceConfig {
  const file = join(dirname(planning), "ops.config.json");
  const text = readSource(file);
  let data: unknown;
  try {
    data = JSON.parse(text ?? "{}");
  } catch (error) {
    throw new OpsError(`${file} isn't JSON: ${errorMessage(error)}`);
  }
  const parsed = schema.safeParse(data);
  if (!parsed.success) {
    throw new OpsError(`${file}: \`${parsed.error.issues[0]?.path.join(".")}\` isn't as Cauce writes it`);
  }
  const { workspaceRoots = [], runner = {}, lines = {} } = parsed.data;
  const roots = workspaceRoots.flatMap(({ path, verify }) => {
    const folder = posix.normalize(path).replace(/\/$/, "");
    return verify?.trim()
      ? [{ path: folder, check: folder === "." ? verify : `cd ./${shellWord(folder)} && ${verify}` }]
      : [];
  });
  const isOutside = ({ path }: { path: string }): boolean => /^(\.\.(\/|$)|\/)/.test(path);
  return {
    roots: roots.filter((root) => !isOutside(root)),
    hasCheckpoints: runner.humanCheckpointBetweenMilestones ?? true,
    lines: Object.keys(lines).filter(isLineName),
    leftOut: [
      ...text === undefined ? ["the checks and lines: there is no ops.config.json beside the folder"] : [],
      ...roots.filter(isOutside).map(({ path }) =>
        `the check of ${path}: a run builds one repository, and that is another`
      ),
      ...runner.allowPush ? ["allowPush: set it again under `runner:` if you want it"] : [],
    ],
  };
}

/** The blocks that `config.yml` lacks. What it already has is the person's, and stays. */
export function cauceBlocks(
  config: CauceConfig,
  { settings, lines }: { settings: Settings; lines: readonly string[] },
): Record<string, string> {
  const verify = `[${config.roots.map(({ check }) => yamlString(check)).join(", ")}]`;
  const hasChecks = config.roots.length > 0;
  const blocks: Record<string, string> = {};
  if (!settings.runner && hasChecks) {
    blocks.runner = `runner:\n  humanCheckpointBetweenMilestones: ${config.hasCheckpoints}\n  verify: ${verify}\n`;
  }
  const goesInLines = hasChecks && settings.runner && !settings.runner.verify;
  const named = [...new Set([...config.lines, ...goesInLines ? lines : []])];
  if (!settings.lines && named.length > 0) {
    const entries = named.map((line) => `  ${yamlString(line)}: {${goesInLines ? ` verify: ${verify} ` : ""}}\n`).join(
      "",
    );
    blocks.lines = `lines:\n${entries}`;
  }
  return blocks;
}

/** The check of the root that holds a service, when a line's own `verify` is set and doesn't run it. */
export function extraChecks(
  config: CauceConfig,
  settings: Settings,
  task: { line: string; service: string },
): string[] {
  const { verify } = lineSettings(settings, task.line);
  const service = `${posix.normalize(task.service)}/`;
  const holders = config.roots.filter(({ path }) => path === "." || service.startsWith(`${path}/`));
  const check = holders.sort((a, b) => b.path.length - a.path.length)[0]?.check;
  return verify && check && !verify.includes(check) ? [check] : [];
}

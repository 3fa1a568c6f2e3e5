import { posix } from "node:path";
import {
  candidatesIn,
  type CheckCandidate,
  inFolderOf,
  sourceOf,
  usualCandidates,
  withFolderFlag,
} from "./candidates.ts";
import { chooseChecks } from "./choose_checks.ts";
import { AMONG_SECRETS, type CiJob } from "./ci/job.ts";
import { readCi } from "./ci/read_ci.ts";
import type { ProjectFolder } from "./read/project_folder.ts";
import { findParts, type ProjectPart } from "./toolchains/find_toolchains.ts";

export interface DetectedChecks {
  toolchains: string[];
  verify: string[];
  setup: string[];
  cache: string[];
  /** Where each command of `verify` and `setup` came from. */
  sources: Record<string, string>;
  /** Checks that the project has, but that wouldn't do here. */
  leftOut: { command: string; source: string; why: string }[];
}

/** The commands that install and check a project: those that its CI runs for a pull request, else its manifests'. */
export function detectChecks(root: ProjectFolder, warn: (text: string) => void): DetectedChecks {
  const jobs = readCi(root, warn);
  const visited = jobs.flatMap(({ commands }) => commands).flatMap((command) => withFolderFlag(command).folder ?? []);
  const found = findParts(root, visited);
  const parts = found.filter(({ isAside }) => !isAside);
  const fromCi = jobs.flatMap((job) => candidatesIn(job, parts));
  const wanted = chooseChecks(fromCi, parts);
  const chosen = wanted.filter(({ objection }) => !objection);
  const checks = chosen.filter(({ role }) => role !== "install" && role !== "prepare");
  const used = parts.filter((part) => isUsed(part, checks));

  // Where CI's tests can't be taken, their job still shows what they need.
  const ciTest = [...chosen, ...fromCi].find(({ role, job }) => role === "test" && job);
  const installs = fromCi.filter(({ role, job, objection }) => role === "install" && !objection && job === ciTest?.job);
  const setup = used.flatMap((part) => setupOf(part, [...chosen, ...installs], jobs));
  for (const step of chosen.filter(({ role }) => role === "prepare")) {
    if (!setup.some(({ command }) => command.includes(step.words.join(" ")))) setup.push(step);
  }
  warningsOf(checks, ciTest).forEach((text) => warn(text));

  const verify = unique(checks.map(({ command }) => command));
  const refused = [...fromCi, ...wanted, ...testsAside(found)].flatMap(({ role, command, source, objection: why }) =>
    why && (role === "test" || role === "lint") && !verify.includes(command) ? [{ command, source, why }] : []
  );
  return {
    toolchains: unique(used.map(({ name }) => name)),
    verify,
    setup: unique(setup.map(({ command }) => command)),
    cache: used.flatMap(({ folder, cache = [] }) => cache.map((name) => posix.join(folder.path, name))),
    sources: Object.fromEntries(firstOfEach([...checks, ...setup]).map(({ command, source }) => [command, source])),
    leftOut: firstOfEach(refused),
  };
}

function testsAside(parts: readonly ProjectPart[]): CheckCandidate[] {
  return parts.filter(({ isAside, isIncidental, workspace }) => isAside && !isIncidental && !workspace)
    .flatMap((part) => usualCandidates(part, [])).filter(({ role }) => role === "test")
    .map((test) => ({ ...test, objection: "add it if that folder is part of the product" }));
}

function warningsOf(checks: readonly CheckCandidate[], ciTest: CheckCandidate | undefined): string[] {
  if (!checks.some(({ role }) => role === "test")) {
    return checks.length > 0
      ? ["none of the checks is known to run tests; `ops doctor` tries whether they can fail"]
      : [];
  }
  const services = ciTest?.job?.services.join(" and ");
  return [
    services && `CI's tests have ${services} beside them; give the checks theirs with \`services\` or \`ports\``,
    ciTest?.objection === AMONG_SECRETS &&
    "CI's tests have secrets at hand; if the checks need one, pass it with `env`",
  ].filter((text): text is string => Boolean(text));
}

/** A root's packages are installed even when nothing checks them, since the product may need them to run. */
function isUsed(part: ProjectPart, checks: readonly CheckCandidate[]): boolean {
  if (part.workspace) return false;
  const isChecked = checks.some(({ covers, command }) =>
    covers.some((other) => other === part || other.workspace === part) ||
    (part.activation !== undefined && command.includes(part.activation) && covers[0]?.folder === part.folder)
  );
  return isChecked || (part.folder.path === "." && !part.isIncidental);
}

function setupOf(
  part: ProjectPart,
  chosen: readonly CheckCandidate[],
  jobs: readonly CiJob[],
): { command: string; source: string }[] {
  const own = chosen.filter((one) => (one.part.workspace ?? one.part) === part || one.part.isTaskRunner);
  const installs = own.filter(({ role }) => role === "install");
  const needs = {
    lines: own.filter(({ role }) => role !== "install").map(({ lines }) => lines).join("\n"),
    installs: installs.map(({ words }) => words),
    scripts: jobs.map(({ script }) => script),
  };
  const withoutCi = part.setup({ ...needs, installs: [], scripts: [] });
  return part.setup(needs).map((command) => ({
    command: inFolderOf(part, command),
    source: sourceOf(part) + (withoutCi.includes(command) ? "" : ", with CI's options"),
  }));
}

function unique(texts: readonly string[]): string[] {
  return [...new Set(texts)];
}

function firstOfEach<Item extends { command: string }>(items: readonly Item[]): Item[] {
  return items.filter((item) => items.find(({ command }) => command === item.command) === item);
}

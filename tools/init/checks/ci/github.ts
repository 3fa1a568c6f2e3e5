import { posix } from "node:path";
import type { YamlMapping } from "../../../../src/text/yaml.ts";
import { SHIPS } from "../read/meaning.ts";
import { mappingOf, textsOf } from "../read/project_folder.ts";
import { CANNOT_FAIL, folderAt, NEEDS_EXPRESSION, readScript, type ScriptCommand } from "../read/shell_script.ts";
import { AMONG_SECRETS, type CiJob, inSetting, NEEDS_SECRETS } from "./job.ts";

export const GITHUB_WORKFLOW = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;

/** Tokens that are there for the sake of a cache or an upload. */
const OPTIONAL_TOKEN = /^(CODECOV|COVERALLS|TURBO|NX_CLOUD|DEVELOCITY|GRADLE_ENTERPRISE)_/;

/** Conditions that don't hold for an ordinary pull request on Linux. */
const RULED_OUT = [
  /^(false|failure\(\)|cancelled\(\))$|^(contains\(.*label|inputs\.|github\.event\.inputs\.|matrix\.[\w.-]+$)|secrets\./,
  /^github\.event_name *(== *'(?!pull_request')|!= *'pull_request')|^github\.(ref|ref_name|ref_type|actor) *==/,
  /^(startsWith|contains)\((github\.ref|.*'(windows|macos))|\.merged( *== *true)?$|\.label\.name *==/i,
  /^(runner\.os|matrix\.[\w.-]+) *== *(?! |'(linux|ubuntu|stable|\d)|\d|false)|^runner\.os *!= *'linux'/i,
];

/** The jobs of a GitHub, Gitea or Forgejo workflow that run on Linux for a pull request. */
export function githubJobs(file: string, load: (file: string) => YamlMapping): CiJob[] {
  return runsOnPullRequests(load(file).on) ? jobsIn(file, load, []) : [];
}

function runsOnPullRequests(on: unknown): boolean {
  const events = [...textsOf(on), ...Object.keys(mappingOf(on))];
  const types = textsOf(mappingOf(on, "pull_request").types);
  if (events.includes("pull_request")) return types.length === 0 || types.some((type) => /^(opened|sync)/.test(type));
  // A push to any branch is a push to a pull request's too.
  const { branches, tags } = mappingOf(on, "push");
  const isAnyBranch = branches ? textsOf(branches).some((name) => /^\*+$/.test(name)) : !tags;
  return events.includes("merge_group") || (events.includes("push") && isAnyBranch);
}

function jobsIn(file: string, load: (file: string) => YamlMapping, callers: readonly string[]): CiJob[] {
  const workflow = load(file);
  return Object.entries(mappingOf(workflow.jobs)).flatMap(([name, value]): CiJob[] => {
    const job = mappingOf(value);
    if (!mayHold(job.if) || job.environment || !runsOnLinux(job)) return [];
    const called = localPath(job.uses);
    if (called) return callers.includes(called) ? [] : jobsIn(called, load, [...callers, file]);
    const defaults = { ...mappingOf(workflow, "defaults", "run"), ...mappingOf(job, "defaults", "run") };
    const variables = { ...mappingOf(workflow.env), ...mappingOf(job.env) };

    const steps = stepsIn(job, load, []);
    // What passes on a nightly compiler may not even build here.
    if (steps.some((step) => /(@|^)nightly\b/m.test(textsOf([step.uses, mappingOf(step.with).toolchain]).join("\n")))) {
      return [];
    }
    const commands = steps.flatMap((step) => commandsOf({ ...defaults, ...step }));
    return [{
      file,
      name,
      titles: [name, ...textsOf(job.name)].join(" ").replace(/\$\{\{.*?\}\}/g, ""),
      commands: inSetting(commands, variables, holdsSecrets(variables) ? AMONG_SECRETS : ignoredFailure(job)),
      script: steps.flatMap(({ run }) => textsOf(run)).join("\n"),
      services: Object.keys(mappingOf(job.services)),
    }];
  });
}

/** With the steps of the project's own actions in the place of each. */
function stepsIn(holder: YamlMapping, load: (file: string) => YamlMapping, callers: readonly string[]): YamlMapping[] {
  return [holder.steps].flat().map((step) => mappingOf(step)).filter((step) => mayHold(step.if)).flatMap((step) => {
    const action = localPath(step.uses);
    if (!action || callers.includes(action)) return [step];
    const runs = mappingOf(load(`${action}/action.yml`).runs ?? load(`${action}/action.yaml`).runs);
    return stepsIn(runs, load, [...callers, action]).map((inner) => ({
      "working-directory": ".",
      ...step,
      ...inner,
      env: { ...mappingOf(step.env), ...mappingOf(inner.env) },
    }));
  });
}

function commandsOf(step: YamlMapping): ScriptCommand[] {
  const [script] = textsOf(step.run);
  const [shell = "bash"] = textsOf(step.shell);
  const [folder = "."] = textsOf(step["working-directory"]);
  if (script === undefined || !/^(ba)?sh\b/.test(shell)) return [];
  const [name = ""] = textsOf(step.name);
  const values = textsOf(Object.values(mappingOf(step.env)));
  const objection = SHIPS.test(name) && !/test|lint|check/i.test(name)
    ? "it is a step towards publishing"
    : holdsSecrets(step.env) || readsSecret(script)
    ? NEEDS_SECRETS
    : values.some((value) => value.includes("${{"))
    ? NEEDS_EXPRESSION
    : ignoredFailure(step);
  return inSetting(readScript(script, folderAt(".", folder)), step.env, objection);
}

function mayHold(condition: unknown): boolean {
  const [text = ""] = textsOf(condition);
  return text.replace(/\$\{\{|\}\}/g, "").split("||").some((alternative) =>
    alternative.split("&&").map((term) => term.replace(/^[\s(]+/, "").trim())
      .every((term) => !RULED_OUT.some((pattern) => pattern.test(term)))
  );
}

function runsOnLinux(job: YamlMapping): boolean {
  const named = JSON.stringify(job["runs-on"] ?? "");
  const machines = named.includes("matrix.") ? named + JSON.stringify(job.strategy ?? "") : named;
  return /ubuntu|linux/i.test(machines) || !/windows|macos/i.test(machines);
}

function localPath(uses: unknown): string | undefined {
  return typeof uses === "string" && uses.startsWith("./") ? posix.join(uses, ".").replace(/\/$/, "") : undefined;
}

function holdsSecrets(variables: unknown): boolean {
  return Object.entries(mappingOf(variables)).some(([name, value]) => readsSecret(value) && !OPTIONAL_TOKEN.test(name));
}

function readsSecret(value: unknown): boolean {
  return /\$\{\{[^}]*\b(secrets\b|github\.token)/.test(textsOf(value).join());
}

function ignoredFailure(holder: YamlMapping): string | undefined {
  return holder["continue-on-error"] === "true" ? CANNOT_FAIL : undefined;
}

import { posix } from "node:path";
import { parseYaml, type YamlMapping } from "../../../../src/text/yaml.ts";
import { OUT_OF_THE_ORDINARY, SHIPS } from "../read/meaning.ts";
import type { ProjectFolder } from "../read/project_folder.ts";
import { CIRCLECI_CONFIG, circleciJobs } from "./circleci.ts";
import { GITHUB_WORKFLOW, githubJobs } from "./github.ts";
import { GITLAB_PIPELINE, gitlabJobs } from "./gitlab.ts";
import type { CiJob } from "./job.ts";

const READERS = [
  [GITHUB_WORKFLOW, githubJobs],
  [GITLAB_PIPELINE, gitlabJobs],
  [CIRCLECI_CONFIG, circleciJobs],
] as const;

/** The everyday jobs that a project's CI runs for a pull request. */
export function readCi(root: ProjectFolder, warn: (text: string) => void): CiJob[] {
  const loaded = new Map<string, YamlMapping>();
  function load(file: string): YamlMapping {
    const known = loaded.get(file);
    if (known) return known;
    // GitLab's own tag would make the whole file unreadable. What it refers to is left out.
    const parsed = parseYaml(root.read(file).replace(/!reference\s*\[[^\]]*\]/g, "[]"));
    if ("problem" in parsed) warn(`no check was taken from ${file}:${parsed.problem.line}: ${parsed.problem.message}`);
    loaded.set(file, "data" in parsed ? parsed.data : {});
    return load(file);
  }
  return READERS.flatMap(([pattern, read]) => root.matching(pattern).flatMap((file) => read(file, load)))
    .filter(isEveryday);
}

function isEveryday({ file, titles }: CiJob): boolean {
  const workflow = posix.basename(file);
  const isNamedForChecks = /test|lint|check/i.test(titles);
  // One job may do both, as in "unit and integration tests".
  const isUnusual = (text: string): boolean => OUT_OF_THE_ORDINARY.test(text) && !/unit|linux|ubuntu/i.test(text);
  return !isUnusual(titles) && !isUnusual(workflow) && (isNamedForChecks || !SHIPS.test(`${workflow} ${titles}`));
}

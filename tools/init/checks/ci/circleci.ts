import type { YamlMapping } from "../../../../src/text/yaml.ts";
import { mappingOf, textsOf } from "../read/project_folder.ts";
import { readScript } from "../read/shell_script.ts";
import { AMONG_SECRETS, type CiJob, inSetting } from "./job.ts";

export const CIRCLECI_CONFIG = /^\.circleci\/config\.ya?ml$/;

/** The jobs of a CircleCI project that run for every branch. */
export function circleciJobs(file: string, load: (file: string) => YamlMapping): CiJob[] {
  const config = load(file);
  const workflows = Object.values(mappingOf(config.workflows)).map((workflow) => mappingOf(workflow));
  const listed = config.workflows ? workflows.flatMap(({ jobs, triggers }) => triggers ? [] : jobs) : ["build"];
  const uses = listed.flatMap((use) => Object.entries(typeof use === "string" ? { [use]: {} } : mappingOf(use)));
  return uses.flatMap(([name, use]): CiJob[] => {
    const job = mappingOf(config, "jobs", name);
    const { only, ignore } = mappingOf(use, "filters", "branches");
    if (only || textsOf(ignore).includes("/.*/") || job.macos) return [];
    const runs = [job.steps].flat().map((step) => mappingOf(step).run).map((run) => ({
      // A parameter is an expression like any other.
      script: textsOf(mappingOf(run).command ?? run).join("\n").replace(/<<\s*[\w.-]+\s*>>/g, () => "$_"),
      settings: mappingOf(run),
    }));
    const commands = runs.flatMap(({ script, settings: { working_directory: folder, environment } }) =>
      inSetting(readScript(`cd ${textsOf(folder)[0] ?? "."}\n${script}`, "."), environment)
    );
    return [{
      file,
      name,
      titles: name,
      commands: inSetting(commands, job.environment, mappingOf(use).context ? AMONG_SECRETS : undefined),
      script: runs.map(({ script }) => script).join("\n"),
      services: [job.docker].flat().slice(1).flatMap((container) => textsOf(mappingOf(container).image)),
    }];
  });
}

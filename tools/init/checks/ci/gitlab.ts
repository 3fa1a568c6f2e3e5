import type { YamlMapping } from "../../../../src/text/yaml.ts";
import { mappingOf, textsOf } from "../read/project_folder.ts";
import { CANNOT_FAIL, readScript } from "../read/shell_script.ts";
import { AMONG_SECRETS, type CiJob, inSetting } from "./job.ts";

export const GITLAB_PIPELINE = /^\.gitlab-ci\.ya?ml$/;

const NOT_FOR_MERGE_REQUESTS =
  /^\$CI_COMMIT_TAG|\$CI_COMMIT_(BRANCH|REF_NAME) *=[=~]|SOURCE *== *["'](?!merge_request_event|push)/;

/** The jobs of a GitLab pipeline, and of the project's files that it includes, that run for a merge request. */
export function gitlabJobs(file: string, load: (file: string) => YamlMapping): CiJob[] {
  const included = [load(file).include].flat().flatMap((entry) => textsOf(mappingOf(entry).local ?? entry));
  const files = [...included.map((path) => path.replace(/^\.?\//, "")), file];
  const pipeline: YamlMapping = Object.assign({}, ...files.map(load));
  function extended(name: string, children: readonly string[]): YamlMapping {
    const own = children.includes(name) ? {} : mappingOf(pipeline[name]);
    const layers = [...textsOf(own.extends).map((parent) => extended(parent, [...children, name])), own];
    return Object.assign({}, ...layers, {
      variables: Object.assign({}, ...layers.map((one) => mappingOf(one.variables))),
    });
  }
  return Object.keys(pipeline).filter((name) => !name.startsWith(".")).flatMap((name): CiJob[] => {
    const inherited = { before_script: pipeline.before_script, services: pipeline.services };
    const job: YamlMapping = { ...inherited, ...mappingOf(pipeline.default), ...extended(name, []) };
    if (!job.script || job.environment || !runsOnMergeRequests(job)) return [];
    const script = textsOf([job.before_script, job.script]).join("\n");
    const variables = { ...mappingOf(pipeline.variables), ...mappingOf(job.variables) };
    const hasSecrets = job.secrets || job.id_tokens ||
      textsOf(Object.values(mappingOf(job.variables))).some((value) =>
        /\$\{?\w*(TOKEN|SECRET|KEY|PASSWORD)/.test(value)
      );
    const objection = hasSecrets ? AMONG_SECRETS : job.allow_failure === "true" ? CANNOT_FAIL : undefined;
    return [{
      file: files.findLast((one) => name in load(one)) ?? file,
      name,
      titles: [name, ...textsOf(job.stage)].join(" "),
      commands: inSetting(readScript(script, "."), variables, objection),
      script,
      services: [job.services].flat().flatMap((service) => textsOf(mappingOf(service).name ?? service)),
    }];
  });
}

function runsOnMergeRequests({ when, only, except, rules }: YamlMapping): boolean {
  const isAutomatic = (value: unknown): boolean => !/^(manual|never|on_failure)$/.test(textsOf(value).join());
  const refs = (value: unknown): string[] => textsOf(mappingOf(value).refs ?? value);
  const allows = ({ when, if: condition }: YamlMapping): boolean =>
    isAutomatic(when) &&
    textsOf(condition).join().split("||").some((part) => !NOT_FOR_MERGE_REQUESTS.test(part.trim()));
  return isAutomatic(when) && !refs(except).includes("merge_requests") &&
    (refs(only).length === 0 || refs(only).some((ref) => /^(merge_requests|branches|pushes)$/.test(ref))) &&
    (!Array.isArray(rules) || rules.flat().some((rule) => allows(mappingOf(rule))));
}

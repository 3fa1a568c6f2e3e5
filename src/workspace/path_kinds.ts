const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const TEST = anyOf(
  /(^|\/)([Tt]ests?|specs?|__tests__|__snapshots__|e2e|cypress|testdata|_*fixtures_*|golden|snapshots|test[-_]\w+|\w+[-_.][Tt]ests?)\//,
  /(^|[/_.-])(tests?|specs?)(-d)?\.[^/]+$|(^|\/)test[_-][^/]+$|[a-z](Tests?|Spec)\.\w+$|\.(snap|bats|feature)$/,
);

/** What build, test, lint and package tools read to know what to do. Lock files only list dependencies. */
const CHECK_SETTINGS = anyOf(
  // A file whose name starts with a dot is nearly always some tool's settings.
  /(^|\/)\.(?!git(keep|modules)$|DS_Store$|mailmap$)[^/]+$|(^|\/)\.(ci|config|cargo|mvn|yarn|bundle)\//,
  /(^|\/)((GNU)?[Mm]akefile(\.\w+)?|CMake(Lists\.txt|Presets\.json)|meson\.build|configure(\.ac)?|BUILD(\.bazel)?)$/,
  /(^|\/)([Jj]ustfile|Taskfile\.ya?ml|Rakefile|[Gg](ulp|runt)file\.\w+|mix\.exs|mise\.toml)$|\.(mk|cmake|bzl)$/,
  /(^|\/)(package\.json|(deno|biome|turbo|nx|[jt]sconfig[\w.-]*)\.jsonc?|pnpm-workspace\.yaml|bunfig\.toml)$/,
  /(^|\/)(node_modules|__mocks__)\/|(^|\/)(setupTests|(jest|vitest)[.-](setup|workspace))\.\w+$/,
  /^(?!(.*\/)?(src|app|lib)\/).*\.conf(ig)?\.(json|[cm]?[jt]s)$/,
  /(^|\/)(pyproject|ruff|uv|hatch|pytest)\.toml$|(^|\/)(pytest|tox|mypy)\.ini$|(^|\/)(setup\.cfg|pyrightconfig\.json)$/,
  /(^|\/)tests?\/(.*\/)?__init__\.py$|(^|\/)(test|spec|rails)_helper\.(rb|exs)$/,
  /(^|\/)(setup|conftest|noxfile|(site|user)customize)\.py$|\.pth$|^(pytest|unittest)(\.py$|\/)/,
  /(^|\/)((Cargo|clippy|rustfmt)\.toml|rust-toolchain(\.toml)?|go\.work|pom\.xml|(mvn|gradle)w|gradle\.properties)$/,
  /\.gradle(\.kts)?$|\.([cf]sproj|sln|runsettings)$|(^|\/)(Directory\.Build\.\w+|composer\.json|php\w+\.(xml|neon)(\.dist)?)$/,
);

/** Named like a script that checks something. It may as well be the product, so it is only pointed out. */
const CHECK_SCRIPT = /(^|[/_.-])(tests?|spec|checks?)[_.-][^/]*$/;

const AGENT_FOLDER = /(^|\/)\.(claude|codex|gemini|opencode|agents|cursor)\//;

const INSTRUCTIONS = anyOf(
  /(^|\/)((AGENTS?|CLAUDE|GEMINI)(\.\w+)?\.md|\.(cursor|windsurf|cline)rules|copilot-instructions\.md)$/,
  /(^|\/)\.github\/(instructions|prompts|agents)\//,
  AGENT_FOLDER,
);

const WORKFLOW = anyOf(
  /^\.(github|gitea|forgejo)\/(workflows|actions)\/|^\.(circleci|buildkite|woodpecker|gitlab\/ci)\//,
  /^(\.(gitlab-ci|travis|woodpecker|drone|cirrus)|azure-pipelines|bitbucket-pipelines|\.?appveyor)\.ya?ml$|^Jenkinsfile$/,
);

/** The settings of tools that install git hooks. */
const HOOK_SETTINGS = /(^|\/)(\.pre-commit-config|\.?lefthook(-local)?)\.ya?ml$/;

/** What an agent, git, an editor or a shell runs without being asked to. Some disks ignore letter case. */
const SELF_STARTING = new RegExp(
  anyOf(
    /(^|\/)(\.mcp\.json|opencode\.jsonc?|\.envrc)$|(^|\/)\.(husky|git-?hooks|devcontainer)\//,
    /(^|\/)\.(vscode|zed)\/(tasks|settings|launch|mcp)\.json$|\.code-workspace$|(^|\/)\.idea\/(runConfigurations\/|.*tasks\.xml$)/,
  ).source,
  "i",
);

/** The files in which agents' hooks are set, from the project's root. */
export const HOOK_FILES = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"];

export function isTest(path: string): boolean {
  return TEST.test(path);
}

export function decidesChecks(path: string): boolean {
  return CHECK_SETTINGS.test(path) && !isSensitive(path);
}

/** Whether a reviewer must see this first: it was a test, or it has a say in how the checks run. */
export function altersChecks(path: string, status: string): boolean {
  return decidesChecks(path) || (status !== "added" && (isTest(path) || CHECK_SCRIPT.test(path)) && !isSensitive(path));
}

/** What an agent reads as its orders, or as its settings. */
export function instructsAgents(path: string): boolean {
  return INSTRUCTIONS.test(path) || /(^|\/)(\.mcp\.json|opencode\.jsonc?)$/.test(path);
}

export function isWorkflow(path: string): boolean {
  return WORKFLOW.test(path);
}

/** Whether it steers more than the product: an agent, a workflow, a hook. */
export function isSensitive(path: string): boolean {
  return instructsAgents(path) || isWorkflow(path) || HOOK_SETTINGS.test(path) || SELF_STARTING.test(path);
}

/** Whether it takes effect before anyone has reviewed it. In an agent's folder, only Markdown is mere instructions. */
export function startsItself(path: string): boolean {
  return SELF_STARTING.test(path) || (AGENT_FOLDER.test(path.toLowerCase()) && !/\.mdc?$|\.gitignore$/.test(path));
}

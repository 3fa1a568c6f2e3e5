// What names and command lines say of their purpose.

export type CommandRole = "test" | "lint" | "build" | "prepare" | "install";

const anyWord = (words: string): RegExp =>
  new RegExp(`(?<![a-z])(${words.trim().split(/\s+/).join("|")})(?![a-z])`, "i");

/** Work that ships something. */
export const SHIPS = anyWord("deploy\\w* publish\\w* releas\\w+ upload preview pages");

/** Work that needs more than a checkout, takes too long for every subtask, or judges something other than the code. */
export const OUT_OF_THE_ORDINARY = anyWord(`
  e2e end-to-end integration acceptance smoke system browsers? playwright cypress storybook visual docker containers?
  bench\\w* perf performance size fuzz\\w* mutation mutants stress valgrind miri sanitizers? [atm]san ubsan codeql sonar\\w*
  nightly canary beta msrv minimal lowest legacy downstream ecosystem cross wasm\\w* windows win macos osx android ios
  docs? documentation website examples? links? audit security licen[sc]es? changelog commits? commitlint
  watch dev fix autofix write update`);

export const TEST_RUNNER = anyWord(`
  vitest jest mocha ava tap tape uvu jasmine karma borp node.*\\s--test (bun|deno|go|cargo|dotnet|mix|swift|dart|flutter|rails|artisan)\\s+test
  nextest gotestsum pytest unittest tox nox manage(\\.py)?\\s+test rspec phpunit pest ctest`);

/** As a word of its own, so not `.pytest_cache`, on a line that doesn't just install it. */
const STARTS_TESTS = new RegExp(String.raw`(?<=^|[\s/])(?<!\s(install|add|i)\s[^&;\n]*)${TEST_RUNNER.source}(?=\s|$)`);

const PUBLISHES = new RegExp(
  [
    /(?<![\w./:-])(publish|deploy)(?![\w./-])|\b(deploy|publish|release)[\w-]*\.(sh|[cm]?[jt]s|py)\b/,
    /\b(git|docker|gem|nuget|helm|buf) +push\b|\btwine\b|\bgh +(release|pr|api)\b|\bterraform +apply\b|\baws +s3\b/,
    /\b(mvnw?|gradlew?)\b.*[ :](publish|deploy|release|upload|jib)/,
    /(?<![\w./-])(semantic-release|release-it|goreleaser|gh-pages|vercel|netlify|kubectl|scp|ssh|coveralls|codecov)(?![\w./-])/,
  ].map(({ source }) => source).join("|"),
);
const READS_SECRETS = /\$[({]*(\w*(TOKEN|SECRET|API_KEY)\w*|GITHUB_(?!ACTIONS)\w+)\b|\$\{\{/;

/** Why no check may run these lines, whoever else does. */
export function dangerIn(lines: string): string | undefined {
  if (PUBLISHES.test(lines)) return "it publishes or deploys";
  return READS_SECRETS.test(lines) ? "it needs CI's secrets or variables" : undefined;
}

export function needsTheMachine(lines: string): boolean {
  return /(?<![\w./-])(sudo|docker|docker-compose|podman|apt-get|brew)(?![\w./-])/.test(lines);
}

/** The linters in these lines that no package manager of the project's would install. */
export function standaloneLinters(lines: string): string[] {
  return lines.match(
    /(?<![\w./])(clang-(format|tidy)|cppcheck|golangci-lint|staticcheck|shellcheck|shfmt|hadolint|actionlint|yamllint|typos|pre-commit)(?![\w./])/g,
  ) ?? [];
}

/** Whether a formatter or a linter mends what it finds, where a check would fail. */
export function rewritesFiles(lines: string): boolean {
  return lines.split(/\n|&&|;/).some((line) =>
    /\s--(fix|write|apply|autocorrect)(?![\w=-])|\b(prettier|gofmt|goimports)\b.*\s-w\b|\brubocop\b.*\s-[aA]\b/.test(
      line,
    ) ||
    (/\b((cargo|deno|go|dprint) +fmt|(ruff|dotnet|mix) +format|black|isort|pint|php-cs-fixer +fix)(?![\w./-])/.test(
      line,
    ) &&
      !/\binstall\b|--(check|diff|dry-run|test|verify-no-changes)/.test(line))
  );
}

/** What a script or a target is for, by its name and the lines that it reaches. */
export function roleOfRecipe(name: string, lines: string): CommandRole | undefined {
  if (SHIPS.test(name) || OUT_OF_THE_ORDINARY.test(name)) return undefined;
  const runsTests = TEST_RUNNER.test(lines);
  const lints = anyWord(`\\w*lint\\w* types? typecheck\\w* typing tsc tsd fmt format\\w* prettier style cs vet clippy
    phpstan psalm analy[sz]e mypy`).test(name);
  if (anyWord("\\w*tests? unit spec").test(name)) return lints && !runsTests ? "lint" : "test";
  if (lints) return "lint";
  // Among other words, `ci` says only where it runs.
  if (name === "ci" || anyWord("checks? verify validate qa").test(name)) return runsTests ? "test" : "lint";
  if (/^(build|compile)([:_-]|$)/.test(name)) return "build";
  if (/^(\w+:)?(generate|codegen)$/.test(name)) return "prepare";
  const isNamedForThem = anyWord("ci cov cover coverage vitest jest mocha phpunit").test(name);
  return (isNamedForThem ? runsTests : STARTS_TESTS.test(lines)) ? "test" : undefined;
}

/** Whether a test script's name claims the whole suite, as `test:ci` does and `test:parser` doesn't. */
export function namesWholeSuite(name: string): boolean {
  return name.split(/[:_-]/).every((word) =>
    /^(tests?|spec|unit|ci|all|run|once|only|node|cov|cover|coverage|checks?|verify|validate|race)$/.test(word)
  );
}

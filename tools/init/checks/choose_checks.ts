import { groupBy } from "../../../src/text/group_by.ts";
import { type CheckCandidate, usualCandidates } from "./candidates.ts";
import { NEEDS_SECRETS } from "./ci/job.ts";
import type { ProjectPart } from "./toolchains/find_toolchains.ts";

/** Takes CI's tests, linters and builds once each, and adds the usual checks of every part whose tests CI didn't show. */
export function chooseChecks(fromCi: readonly CheckCandidate[], parts: readonly ProjectPart[]): CheckCandidate[] {
  const chosen = chooseFromCi(fromCi.filter(({ objection }) => !objection));
  const tests = (): CheckCandidate[] => chosen.filter(({ role, objection }) => role === "test" && !objection);
  const isTested = (part: ProjectPart): boolean => tests().some(({ covers }) => covers.includes(part));
  const add = (part: ProjectPart): void => {
    for (const usual of usualCandidates(part, parts).filter((one) => !chosen.some((other) => isVariant(one, other)))) {
      const withSecrets = fromCi.find((other) => other.objection === NEEDS_SECRETS && isSame(usual, other));
      chosen.push(withSecrets ?? usual);
    }
  };
  for (const part of parts) {
    // CI may test a workspace member by member.
    const members = parts.filter(({ workspace, checks }) =>
      workspace === part && checks.some(({ role }) => role === "test")
    );
    const isDone = isTested(part) || (members.length > 0 && members.every(isTested));
    if (!part.isIncidental && !part.workspace && !isDone) add(part);
  }
  const lastResorts = parts.filter(({ isIncidental, workspace }) => isIncidental && !workspace);
  // A target that is named for tests says more than a manifest with no sign of any.
  for (const part of lastResorts.sort((a, b) => Number(b.isTaskRunner) - Number(a.isTaskRunner))) {
    if (tests().length === 0) add(part);
  }
  return chosen;
}

function chooseFromCi(candidates: readonly CheckCandidate[]): CheckCandidate[] {
  const taken = new Set<CheckCandidate>();
  const isNew = (candidate: CheckCandidate): boolean => ![...taken].some((other) => isVariant(candidate, other));
  const jobs = [...groupBy(candidates, ({ job }) => job).values()].sort((a, b) => rank(b) - rank(a));
  for (const commands of jobs) {
    // Further jobs for the same code tend to try other runtimes, versions and features.
    const done = [...taken].filter(({ role, isPartial }) => role === "test" && !isPartial).flatMap(({ covers }) =>
      covers
    );
    for (const candidate of commands) {
      const { role, covers } = candidate;
      const isDone = covers.some((part) => done.includes(part)) &&
        covers.every((part) => part.isTaskRunner || done.includes(part));
      if ((role === "lint" || (role === "test" && !isDone)) && isNew(candidate)) taken.add(candidate);
    }
    // What comes before a check may be what it needs.
    const last = commands.findLastIndex((candidate) => taken.has(candidate));
    for (const [index, candidate] of commands.entries()) {
      const { role, tool, part } = candidate;
      const isPlainBuild = role === "build" && tool === "build" && !part.isTaskRunner && isNew(candidate);
      if (isPlainBuild || (index < last && role !== "test" && role !== "lint")) taken.add(candidate);
    }
  }
  return candidates.filter((candidate) => taken.has(candidate));
}

/** A job that runs a whole suite comes first, and among those the most plainly named. */
function rank(commands: readonly CheckCandidate[]): number {
  const suite = commands.find(({ role, isPartial }) => role === "test" && !isPartial);
  const { name = "", file = "", services = [] } = commands[0]?.job ?? {};
  const isPlain = /^(unit[-_ ]?)?(tests?|unit|main|build|ci|linux|ubuntu)$/i.test(name);
  const isCoverage = /cov/i.test(`${file} ${name}`);
  return (suite ? 8 : 0) + (services.length > 0 ? 0 : 4) + (isCoverage ? 0 : 2) + (isPlain ? 1 : 0);
}

function isVariant(one: CheckCandidate, other: CheckCandidate): boolean {
  return one.part === other.part && one.tool === other.tool && one.role === other.role;
}

function isSame(one: CheckCandidate, other: CheckCandidate): boolean {
  const [first, second] = [one, other].map(({ words }) => words.filter((word) => word !== "run").join(" "));
  return one.part === other.part && first === second;
}

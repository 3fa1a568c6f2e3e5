import { posix } from "node:path";
import { commitTree, type Git, nulSeparated } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import type { Project } from "../project/project.ts";
import { oneLine } from "../text/plain.ts";
import { verifyCommit, withWorkspace } from "../workspace/verify.ts";
import { isWrittenByHand, rankSources, withBadSyntax, withWrongLogic } from "./break_source.ts";

const FILES_BROKEN = 3;
const FILES_READ = 20;
/** Wrong logic may loop for ever, so a command gets this many times what the green run took, and a little more. */
const PATIENCE = { factor: 3, extraMs: 30_000 };

export interface Breakage {
  /** From the project's root. */
  path: string;
  /** What failed on it, if anything did. */
  noticedBy?: string;
}

interface GreenCommit {
  line: string;
  commit: string;
  checks: readonly string[];
  /** How long `setup` and the checks took on it. */
  greenMs: number;
  onProgress?(text: string): void;
}

/** Breaks a few source files of a green commit, one at a time and in a throwaway worktree, and runs the checks on each. */
export function tryBreaking(
  project: Project,
  { line, commit, checks, greenMs, onProgress }: GreenCommit,
): Promise<Breakage[]> {
  return withWorkspace(project, { line }, async (context) => {
    const { workspace, settings } = context;
    const [{ git }, prefix] = [workspace.host.project, projectPrefix(project)];
    const taskMinutes = Math.min(settings.taskMinutes, (PATIENCE.factor * greenMs + PATIENCE.extraMs) / 60_000);
    const breakages: Breakage[] = [];
    const agents = settings.agent.flatMap((one) => typeof one === "object" && "command" in one ? [one.command] : []);
    for (const { path, mode, text } of await brokenFiles(git, `${commit}:${prefix}`, { checks, agents })) {
      onProgress?.(`seeing whether they notice a broken ${oneLine(path)}`);
      const id = await git.run(["hash-object", "-w", "--stdin"], { input: text });
      const tree = await workspace.editTree(commit, new Map([[prefix + path, { mode, id }]]));
      const broken = await commitTree(git, tree, { parents: [commit], message: "chore: break a file on purpose" });
      const { failure, results } = await verifyCommit({ ...context, settings: { ...settings, taskMinutes } }, {
        commit: broken,
        checks,
      });
      breakages.push({ path, noticedBy: failure && (results.at(-1)?.command ?? "setup") });
    }
    return breakages;
  });
}

async function brokenFiles(
  git: Git,
  tree: string,
  { checks, agents }: { checks: readonly string[]; agents: readonly string[] },
): Promise<{ path: string; mode: string; text: string }[]> {
  // The agent's own script is no part of the product, so no test is expected to cover it.
  const ofAgents = new Set(agents.flatMap((command) => command.split(/[\s"';]+/)).map(posix.normalize));
  const entries = nulSeparated(await git.run(["ls-tree", "-r", "-l", "-z", tree])).flatMap((row) => {
    const [, mode = "", id = "", size, path = ""] = /^(100\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(row) ?? [];
    // A broken check is no sign that the check works.
    const isCheck = /\.(ba)?sh$|check|verify|lint/.test(path) && checks.some((check) => check.includes(path));
    return mode && !isCheck && !ofAgents.has(path) ? [{ path, mode, id, size: Number(size) }] : [];
  });
  const files = [];
  let plain: { path: string; mode: string; text: string } | undefined;
  for (const { path, mode, id } of rankSources(entries).slice(0, FILES_READ)) {
    const { stdout } = await git.attempt(["cat-file", "blob", id]);
    if (!isWrittenByHand(stdout)) continue;
    plain ??= { path, mode, text: withBadSyntax(stdout) };
    const text = withWrongLogic(stdout);
    if (text !== undefined && files.push({ path, mode, text }) === FILES_BROKEN) break;
  }
  return files.length === 0 && plain ? [plain] : files;
}

import type { Buffer } from "node:buffer";
import { type Git, outputLines, resolveCommits } from "../../src/git/git.ts";
import type { Project } from "../../src/project/project.ts";
import { type ChangedFile, changedFiles } from "../../src/review/changed_files.ts";
import { combineWithBase } from "../../src/review/combine.ts";
import type { Work } from "../../src/review/locate_work.ts";
import { OpsError } from "../../src/text/errors.ts";
import { imageType } from "./image_types.ts";

/** Enough for most files to come whole, so that the page can unfold any part and highlight it rightly. */
const CONTEXT_LINES = 5000;
const OBJECT_ID = /^[0-9a-f]{7,64}$/;

/** The files that differ from `since` to `commit`. Without `since`, what that commit changed. */
export interface Changes {
  commit?: string;
  since?: string;
  files: ChangedFile[];
}

/** A milestone as one change: what accepting it would do to the base, or else its own files from before its first commit to after its last. */
export async function wholeChanges(project: Project, work: Work): Promise<Changes> {
  const { git } = project;
  const between = async (since: string, commit: string): Promise<Changes> => (
    { commit, since, files: (await changedFiles(git, [commit], { since })).get(commit) ?? [] }
  );
  const isAllToMerge = work.earlier.length === 0 && !work.pieces.some(({ place }) => place === "base");
  const combined = isAllToMerge ? await combineWithBase(project, work) : undefined;
  if (combined?.kind === "merged") return between(work.tips.target, combined.commit);

  const own = new Set([
    ...work.pieces.flatMap(({ commit, place }) => commit && place !== "existed" ? [commit] : []),
    ...work.others.map(({ id }) => id),
  ]);
  if (own.size === 0) return { files: [] };
  const history = await git.run(["rev-list", "--topo-order", "--stdin"], { input: `${[...own].join("\n")}\n` });
  const newestFirst = outputLines(history).filter((commit) => own.has(commit));
  const [[since, last], each] = await Promise.all([
    resolveCommits(git, [`${newestFirst.at(-1)}^`, newestFirst[0]]),
    changedFiles(git, newestFirst),
  ]);
  if (!since || !last) throw new OpsError("its work starts the history, so read it by subtask");
  const paths = new Set([...each.values()].flat().map(({ path }) => path));
  const all = await between(since, last);
  return { ...all, files: all.files.filter(({ path }) => paths.has(path)) };
}

export async function patchOf(git: Git, { commit, since, path, from, blobs }: Record<string, string>): Promise<string> {
  const [own, earlier] = await resolveCommits(
    git,
    [commit, since].map((name = "") => OBJECT_ID.test(name) ? name : undefined),
  );
  if (!own || (since && !earlier)) throw new OpsError("there is no such commit");
  const names = [path, from].filter((name): name is string => Boolean(name));
  // A name that isn't UTF-8 has lost bytes: git wouldn't find it, and another may read the same.
  const paths = names.some((name) => name.includes("\ufffd")) ? [] : names;
  const files = await changedFiles(git, [own], {
    withPatches: true,
    since: earlier,
    paths,
    context: CONTEXT_LINES,
    asText: true,
  });
  const file = files.get(own)?.find((file) => file.path === path && file.blobs.join() === blobs);
  if (!file) throw new OpsError("that commit doesn't change this file");
  return file.patch ?? "";
}

export async function imageOf(
  { git }: Project,
  { blob = "", path = "" }: Record<string, string>,
): Promise<{ type: string; body: Buffer }> {
  const type = imageType(path);
  const read = type && OBJECT_ID.test(blob) ? await git.attempt(["cat-file", "blob", blob]) : undefined;
  if (!type || read?.code !== 0) throw new OpsError("there is no such image");
  return { type, body: read.bytes };
}

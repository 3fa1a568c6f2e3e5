// A project that waits for review, and what the reviewer's commands are tested with.
import { milestone } from "./scratch.ts";

export const TWO_MILESTONES = {
  a: milestone(["1.1 First"], { name: "a", order: 1 }),
  b: milestone(["1.1 Second"], { name: "b", order: 2 }),
};

/** A project whose main line has run to its first checkpoint. */
export async function built(scratch, options = {}) {
  const project = scratch.project({ milestones: { a: ["1.1 One [Backend]", "1.2 Two [Backend]"] }, ...options });
  await project.ops("autobuild");
  return project;
}

export function accept(project, hito, options) {
  return project.ops(["accept", hito, "--approve", `apruebo ${hito}`], options);
}

/** The branches, the index, and every file that git can see. */
export function snapshot(project) {
  const paths = project.git("ls-files", "-z", "--cached", "--others").split("\0").filter(Boolean);
  return {
    branches: project.git("for-each-ref", "refs/heads"),
    index: project.git("ls-files", "--stage"),
    files: Object.fromEntries(paths.map((path) => [path, project.has(path) && project.read(path)])),
  };
}

/** Gives the project a bare `origin`, and gives a teammate's clone of it. */
export function addRemote(scratch, project) {
  project.git("init", "-q", "--bare", scratch.path("origin.git"));
  project.git("remote", "add", "origin", scratch.path("origin.git"));
  project.git("push", "-qu", "origin", "main");
  project.git("clone", "-q", scratch.path("origin.git"), scratch.path("teammate"));
  return scratch.folderAt("teammate");
}

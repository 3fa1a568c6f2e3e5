// A bare remote, and clones of it that share a plan.
const NAMES = ["Ana", "Bo", "Cy"];

/** With `branch: "main"` the plan is shared on the code's branch; otherwise `ops init --team` gives it its own. */
export async function team(scratch, { size = 2, branch, milestones = {}, settings = {}, ...options } = {}) {
  const remote = scratch.folderAt("remote.git");
  remote.git("init", "-q", "--bare");
  const sync = branch ? { milestone_sync: { enabled: true, branch } } : {};
  const founder = scratch.project({ ...options, name: "founder", milestones, settings: { ...settings, ...sync } });
  founder.git("remote", "add", "origin", remote.root);
  if (!branch) {
    await founder.ops("init --team");
    founder.git("rm", "-q", "--cached", "--ignore-unmatch", ".milestones/*.md");
    founder.commit("Share the plan");
  }
  founder.git("push", "-q", "origin", "main");

  const clones = Array.from({ length: size }, (_, index) => {
    const name = NAMES[index] ?? `Dev${index}`;
    founder.git(
      "clone",
      "-q",
      "-c",
      `user.name=${name}`,
      "-c",
      `user.email=${name.toLowerCase()}@example.com`,
      remote.root,
      scratch.path(name),
    );
    return scratch.folderAt(name);
  });
  const published = (path) => remote.git("show", `${branch ?? "planning"}:${path}`);
  return { remote, founder, clones, published, plan: (slug) => published(`.milestones/${slug}.md`) };
}

/** What ops keeps on a remote besides branches and kept work. */
export const signsOfLife = (remote) =>
  remote.git("for-each-ref", "--format=%(refname)", "refs/ops/leases*", "refs/ops/queues*/*");

/** The JSON that a remote holds at `refs/ops/<name>`. */
export function sharedState(remote, name) {
  const text = remote.git("for-each-ref", "--format=%(contents)", `refs/ops/${name}`);
  return text ? JSON.parse(text) : undefined;
}

/** Makes the clones reach the remote through a script: it fails while the file `down` exists, and hangs while `silent` does. */
export function unreliable(scratch, clones, serving = 'exec git "$@"') {
  scratch.write(
    "remote.sh",
    `#!/bin/sh
    [ ! -e "$SCRATCH/down" ] || { echo x >> "$SCRATCH/refused"; exit 1; }
    [ ! -e "$SCRATCH/silent" ] || { echo $$ >> "$SCRATCH/held"; exec sleep 600; }
    ${serving}`,
  );
  for (const clone of clones) {
    for (const side of ["upload", "receive"]) {
      clone.git("config", `remote.origin.${side}pack`, `${scratch.path("remote.sh")} ${side}-pack`);
    }
  }
}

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

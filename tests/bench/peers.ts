// The same work by ops and by its peers, in turns.
import { independent, NODE } from "../support/scratch.ts";
import { addTable, bareNode, median, timeInTurns, timeOnce, times } from "./measure.ts";
import { INSTANT_AGENT, plannedProject, words } from "./projects.ts";

export const PEERS = ["backlog.md@1.52.0", "ralphy-cli@4.7.2"];

/** Stands in for `claude` under ralphy, which expects its agent to commit. */
const STAND_IN = `#!/bin/sh
cat > /dev/null
echo done > "task-$$.txt" && git add "task-$$.txt" && git commit -qm "Task $$"
echo '{"type":"result","result":"Done","usage":{"input_tokens":1,"output_tokens":1}}'
`;

export function benchPeers(scratch, { ops, installed }) {
  const peer = (name, ...args) => [NODE, installed.path(`node_modules/.bin/${name}`), ...args];
  const rows = [];
  const compare = (work, name, [bare, own, other]) =>
    rows.push([
      work,
      `${own.toFixed(0)} ms (${times(own / bare)})`,
      `${name}: ${other.toFixed(0)} ms (${times(other / bare)})`,
      times(other / own),
    ]);

  for (const subtasks of [1000, 10_000]) {
    const project = plannedProject(scratch, `ops-${subtasks}`, { subtasks });
    const backlog = scratch.project({ name: `backlog-${subtasks}` });
    const quickest = ["--integration-mode", "none", "--check-branches", "false", "--include-remote", "false"];
    timeOnce(backlog, peer("backlog", "init", "Bench", "--defaults", ...quickest));
    for (let id = 1; id <= subtasks; id++) {
      const fields = `id: TASK-${id}\ntitle: Add ${words(5)}\nstatus: ${
        id <= subtasks / 4 ? "Done" : "To Do"
      }\ncreated_date: '2027-01-01'`;
      backlog.write(
        `backlog/tasks/task-${id} - Task.md`,
        `---\n${fields}\nassignee: []\nlabels: []\ndependencies: []\n---\n`,
      );
    }
    backlog.commit();
    const id = String(subtasks / 2);
    const pairs = [
      ["What is next", ["context"], ["task", "list", "--status", "To Do", "--plain"]],
      ["One item", ["milestone", project.current], ["task", "view", id, "--plain"]],
      ["A claim", ["milestone", "claim", project.current, project.open], [
        "task",
        "edit",
        id,
        "--status",
        "In Progress",
        "--assignee",
        "me",
      ]],
    ];
    for (const [work, own, theirs] of pairs.slice(0, subtasks > 1000 ? 1 : 3)) {
      const fresh = (checkout, argv) => () => (checkout.git("checkout", "-q", "."), timeOnce(checkout, argv));
      const jobs = [bareNode(project), fresh(project, [NODE, ops, ...own]), fresh(backlog, peer("backlog", ...theirs))];
      compare(
        `${work}, of ${subtasks.toLocaleString("en")}`,
        "Backlog.md",
        timeInTurns(project, jobs, { budgetMs: 8000 }),
      );
    }
  }

  scratch.write("bin/claude", STAND_IN);
  const samples = Array.from({ length: 9 }, (_, round) => {
    const own = scratch.project({
      name: `loop-${round}`,
      milestones: { m: independent(20) },
      runner: { agent: { command: INSTANT_AGENT } },
    });
    const other = scratch.project({
      name: `ralphy-${round}`,
      files: { "PRD.md": Array.from({ length: 20 }, (_, index) => `- [ ] Part ${index}\n`).join("") },
    });
    const env = { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
    const sample = [
      bareNode(own)(),
      timeOnce(own, [NODE, ops, "autobuild", "--jobs", "3"]),
      timeOnce(other, peer("ralphy", "--parallel", "--max-parallel", "3", "--fast", "--no-browser"), { env }),
    ];
    const built = [own.landed().length, other.git("ls-files", "task-*").split("\n").length];
    if (built.some((count) => count !== 20)) {
      throw new Error(`ops and ralphy built ${built.join(" and ")} of 20 subtasks`);
    }
    return sample;
  });
  compare(
    "20 instant subtasks, 3 jobs",
    "ralphy",
    [0, 1, 2].map((side) => median(samples.map((sample) => sample[side]))),
  );
  addTable(
    "Against peers; in brackets, the ratio to a bare Node start",
    ["Work", "ops", "Peer", "ops is faster by"],
    rows,
  );
}

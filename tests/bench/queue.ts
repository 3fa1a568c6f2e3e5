// Checking side by side: against a schedule with no overhead, and against one check at a time.
import { independent, NODE, WRITES_A_FILE } from "../support/scratch.ts";
import { addTable, timeOnce } from "./measure.ts";

/** The untouched tip, four rounds of agents, and the last round's checks. */
const IDEAL_SECONDS = 12;

export function benchQueue(scratch, { ops }) {
  let made = 0;
  function time(count, runner, breaks = "") {
    const project = scratch.project({
      name: `queue-${made++}`,
      milestones: { m: independent(count) },
      runner: {
        agent: { command: `sleep 2; ${WRITES_A_FILE}; ${breaks}` },
        writable: "~/runs",
        ...runner,
        verify: `echo x >> ~/runs/${made}; sleep 2; test ! -e bad`,
      },
    });
    scratch.write(`home/runs/${made}`, "");
    const seconds = timeOnce(project, [NODE, ops, "autobuild"]) / 1000;
    if (project.landed().length !== count) throw new Error(`${project.landed().length} of ${count} subtasks landed`);
    return { seconds, runs: (scratch.lines(`home/runs/${made}`).length - 1) / count };
  }
  const told = ({ seconds, runs }) => `${seconds.toFixed(1)} s, ${runs.toFixed(2)} check runs a subtask`;

  const rows = [false, true].map((sandbox) => {
    const took = time(16, { jobs: 4, checkJobs: 4, sandbox });
    const ratio = `${(took.seconds / IDEAL_SECONDS).toFixed(2)}x a schedule with no overhead (${IDEAL_SECONDS} s)`;
    return [`16 subtasks, 4 jobs, \`checkJobs: 4\`${sandbox ? ", confined" : ""}`, told(took), ratio];
  });
  const redOnce = 'rm -f bad; case "$OPS_TASK $OPS_ATTEMPT" in *7" 1") touch bad;; esac';
  const [four, one] = [4, 1].map((checkJobs) => time(40, { jobs: 8, checkJobs }, redOnce));
  rows.push([
    "40 subtasks, 8 jobs, a tenth red once",
    told(four),
    `${(one.seconds / four.seconds).toFixed(2)}x faster than \`checkJobs: 1\` (${told(one)})`,
  ]);
  addTable("The queue, with 2 s agents and 2 s checks", ["Work", "Took", "Ratio"], rows);
}

import assert from "node:assert/strict";
import { byDefault, withServer } from "../support/confined.ts";
import { sandboxScenarios } from "../support/real_agents.ts";
import { accept, built, TWO_MILESTONES } from "../support/review.ts";
import { scenario, until, WRITES_A_FILE } from "../support/scratch.ts";
import { terminalScenario } from "../support/terminal.ts";

const serves = (port, host, text) =>
  `node -e 'http.createServer((_, answer) => answer.end(${text})).listen(${port}, "${host}")'`;

scenario(
  "try runs a command on one milestone's prepared work, and passes on only its output and exit code",
  async (scratch) => {
    const runner = { setup: "echo noise; echo ready > prepared", humanCheckpointBetweenMilestones: false };
    const project = await built(scratch, { milestones: TWO_MILESTONES, runner });
    const { stdout } = await project.ops([
      "try",
      "a",
      "--",
      "sh",
      "-c",
      "cat prepared - *.txt; touch mine; exit 7",
      "--json",
    ], { exit: 7, input: "typed\n" });
    assert.equal(stdout, "ready\ntyped\na/1.1\n");
    assert.equal((await project.ops(["try", "b", "--", "ls mine || echo *.txt"])).stdout, "a-1.1.txt b-1.1.txt\n");
    await project.ops("milestone init empty");
    assert.match((await project.ops("try empty -- true", { exit: 1 })).stderr, /no work here to try/);
  },
);

sandboxScenarios()(
  "a confined copy's ports and services are reachable, and disturb no run and no accept",
  async (scratch) => {
    await withServer(async ({ port }) => {
      scratch.write("home/secret", "hidden");
      const project = byDefault(scratch, WRITES_A_FILE, {
        milestones: TWO_MILESTONES,
        runner: { services: serves(port, "127.0.0.1", '"service"') },
      });
      await project.ops("autobuild");
      const answer = `fs.readFileSync("a-1.1.txt") + fs.existsSync("${scratch.path("home/secret")}")`;
      const trial = project.start(["try", "a", "--", serves(0, "::", answer)]);
      await until(() => trial.stderr.match(/is at /g)?.length === 2, "both ports");
      const [service, own] = trial.stderr.match(/port \d+ is at 127\S+/g).map((line) =>
        line.match(/\d{4,}/g).map(Number)
      );
      assert.deepEqual([service[0], service[1] === port], [port, false]);
      const get = async ([, number]) =>
        (await fetch(`http://127.0.0.1:${number}`, { headers: { connection: "close" } })).text();

      await accept(project, "a");
      await project.ops("autobuild");
      await project.ops("clean");
      assert.deepEqual([await get(service), await get(own)], ["service", "a/1.1\nfalse"]);
      trial.kill("SIGINT");
      assert.deepEqual([(await trial.finished).code, trial.stdout], [130, ""]);
      await assert.rejects(get(own));
    });
  },
);

terminalScenario(
  "with no command, try gives a shell on a terminal of its own, where Ctrl-C ends only a job",
  async (scratch, open) => {
    const terminal = await open(await built(scratch), "try a");
    await terminal.answer("preparing a copy", "cat a-1.2.txt; sleep 60", "Enter");
    await terminal.answer("a/1.2", "C-c");
    await terminal.answer("^C", "exit 5", "Enter");
    assert.equal(await terminal.exitCode(), 5);
  },
);

// What only a round with several clones has: a remote that fails, machines that are away, and people who edit by hand.
import { renameSync, rmSync } from "node:fs";
import { sleep } from "../../src/system/sleep.ts";

export const LEASE_MS = 1500;

const FLAKY = `#!/bin/sh
# A remote that is down, or does its work and loses the answer.
[ -e "$SCRATCH/flaky" ] && dice=$(($$ % 12)) || dice=7
[ $dice != 0 -a ! -e "$SCRATCH/down" ] || { echo "Connection refused" >&2; exit 1; }
git "$@" || exit
[ $dice != 1 ] || { echo "Connection reset" >&2; exit 1; }
`;

export class TeamTrouble {
  /** The lines that people wrote, by milestone. */
  edits = [];
  #absences = new Set();
  #absencesLeft = 3;
  #isOver = false;

  constructor(scratch, { clones, plan, between }) {
    Object.assign(this, { scratch, clones, plan, between });
  }

  async start() {
    this.scratch.write("flaky.sh", FLAKY);
    for (const clone of this.clones) {
      await clone.ops("team pull");
      for (const side of ["upload", "receive"]) {
        clone.git("config", `remote.origin.${side}pack`, `${this.scratch.path("flaky.sh")} ${side}-pack`);
      }
    }
    this.scratch.write("flaky", "");
    this.loops = Promise.all([this.#repeat(() => this.#goDown()), this.#repeat(() => this.#editByHand())]);
  }

  async stop() {
    this.#isOver = true;
    await this.loops;
    rmSync(this.scratch.path("flaky"), { force: true });
  }

  /** Sometimes keeps a runner's machine asleep for longer than its lease. Meanwhile the others live, to see that. */
  async maySleep(runner) {
    if (this.#absences.size === 0 && this.#absencesLeft > 0 && /"claimed"/.test(runner.stdout)) {
      this.#absencesLeft--;
      runner.kill("SIGSTOP");
      const absence = sleep(3 * LEASE_MS);
      this.#absences.add(absence);
      await absence;
      this.#absences.delete(absence);
      // Half never wake up.
      if (this.between(0, 1) === 0) return;
      runner.kill("SIGCONT");
      await Promise.race([sleep(LEASE_MS), runner.finished]);
    } else await Promise.all(this.#absences);
  }

  async #repeat(action) {
    while (await sleep(this.between(500, 3000)), !this.#isOver) await action();
  }

  async #goDown() {
    this.scratch.write("down", "");
    await sleep(this.between(100, 700));
    rmSync(this.scratch.path("down"));
  }

  /** Anyone writes a decision. Only the first clone adds notes, since two notes on one subtask are a question for a person. */
  async #editByHand() {
    const pick = (items) => items[this.between(0, items.length - 1)];
    const [clone, slug, line] = [pick(this.clones), pick(this.plan.slugs), `By hand ${this.edits.length + 1}.`];
    const [path, isNote] = [`.milestones/${slug}.md`, clone === this.clones[0] && this.between(0, 1) === 0];
    const text = clone.read(path);
    clone.write(
      ".milestones/.saving",
      isNote ? text.replace(/^- \[.\] 1\.1 .*\n/m, `$&  ${line}\n`) : text.replace("## Decisiones\n", `$&- ${line}\n`),
    );
    renameSync(clone.path(".milestones/.saving"), clone.path(path));
    this.edits.push({ slug, line });
    if (this.between(0, 1) === 0) await clone.ops("team push", { exit: "any" });
  }
}

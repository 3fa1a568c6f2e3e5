// The real command at a real terminal, which tmux provides.
import { spawnSync } from "node:child_process";
import { BUNDLE, NODE, scenario, until } from "./scratch.ts";

const hasTmux = !spawnSync("sh", ["-c", "command -v tmux"]).status;

/** A scenario that also gets `open(project, args)`, which starts `ops` at a terminal. It is skipped without tmux. */
export function terminalScenario(name, body) {
  scenario(`${name} (needs tmux)`, async (scratch) => {
    const tmux = (...args) => scratch.folderAt(".").spawn(["tmux", "-S", scratch.path("tmux"), ...args]).finished;
    let count = 0;
    const open = async (project, args) => {
      const name = `window-${++count}`;
      const script = `sh -c 'echo $$ > "$0.pid"; exec "$@"' "$0" "$@"; echo $? > "$0.exit"; read line`;
      const command = ["sh", "-c", script, scratch.path(name), NODE, BUNDLE, ...args.split(" ")];
      await tmux("new-session", "-d", "-x", "200", "-y", "100", "-s", name, "-c", project.root, ...command);
      const shows = (text) =>
        until(async () => (await tmux("capture-pane", "-p", "-t", name)).stdout.includes(text), text);
      return {
        shows,
        pid: () => Number(scratch.read(`${name}.pid`)),
        async answer(question, ...keys) {
          await shows(question);
          await tmux("send-keys", "-t", name, ...keys);
        },
        async exitCode() {
          await until(() => scratch.lines(`${name}.exit`).length > 0);
          return Number(scratch.read(`${name}.exit`));
        },
      };
    };
    try {
      await body(scratch, open);
    } finally {
      await tmux("kill-server");
    }
  }, { ignore: !hasTmux });
}

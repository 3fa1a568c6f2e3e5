import assert from "node:assert/strict";
import { request } from "node:http";
import { startBoard } from "../support/browser.ts";
import { built, snapshot } from "../support/review.ts";
import { scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";

function send(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) =>
    request(url, options, async (response) => {
      const text = (await response.setEncoding("utf8").toArray()).join("");
      resolve({ status: response.statusCode, headers: response.headers, text });
    }).on("error", reject).end(body)
  );
}

const statusOf = async (url, options) => (await send(url, options)).status;
const ask = async ({ url }, query) => JSON.parse((await send(`${url}api/${query}`)).text);
const asPage = (url, fields) => ({
  method: "POST",
  headers: { origin: new URL(url).origin },
  body: JSON.stringify(fields),
});

/** Does what the page does, and gives the last line of the answer as `done: …` or `failed: …`. */
async function act({ url }, name, fields) {
  const { type, text } = JSON.parse(
    (await send(`${url}actions/${name}`, asPage(url, fields))).text.trim().split("\n").at(-1),
  );
  return `${type}: ${text}`;
}

const DECISIONS = {
  accept: { words: "approve a" },
  rework: { text: "again", comments: [] },
  cancel: { reason: "" },
  add: { text: "More" },
};

scenario("reading needs the token and the board's own Host, and changes nothing", async (scratch) => {
  const project = await built(scratch);
  const before = snapshot(project);
  const board = await startBoard(project);
  const { origin, port, pathname } = new URL(board.url);
  assert.match(board.url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  for (const path of ["", "app.js", "style.css", "api/versions", "api/plan", "api/runs", "api/packet?hito=a"]) {
    assert.equal(await statusOf(board.url + path), 200, path);
    assert.equal(await statusOf(`${origin}/${path}`), 403);
    assert.equal(await statusOf(`${origin}/${"0".repeat(32)}/${path}`), 403);
    assert.equal(await statusOf(board.url + path, { headers: { host: `board.example:${port}` } }), 403);
    assert.equal(await statusOf(board.url + path, { method: "POST" }), 405);
  }
  assert.equal(await statusOf(origin, { path: `${pathname}../README.md` }), 404);
  const blob = project.git("rev-parse", "HEAD:README.md");
  for (
    const path of [
      ...["packet?hito=../a", "milestone?hito=nothing", "subtask?hito=a&id=9.9", "report?since=ever"],
      ...["patch?commit=--all", "patch?commit=1234567", "output?run=..&token=by-hand"],
    ].map((query) => `api/${query}`).concat(`image?blob=${blob}&path=page.html`, "image?blob=HEAD&path=a.png")
  ) assert.equal(await statusOf(board.url + path), 400, path);
  assert.match(
    (await send(`${board.url}image?blob=${blob}&path=a.svg`)).headers["content-security-policy"],
    /^default-src 'none'.*sandbox$/,
  );
  assert.match((await project.ops(`board --port ${port}`, { exit: 1 })).stderr, /in use/);
  await project.ops("board --port 70000", { exit: 2 });
  await scratch.folderAt("empty").ops("board", { exit: 1 });
  board.kill("SIGINT");
  assert.equal((await board.finished).code, 0);
  assert.deepEqual(snapshot(project), before);
});

scenario("a change needs the token, a POST and the board's own origin, and a board that may write", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["1.1 One"] } });
  const before = snapshot(project);
  const [board, readOnly, inBuild] = await Promise.all([
    startBoard(project),
    startBoard(project, ["--read-only"]),
    startBoard(project, [], { env: { OPS_TASK: "a/1.1" } }),
  ]);
  const [{ origin, port }, stop, good] = [
    new URL(board.url),
    `${board.url}actions/stop`,
    asPage(board.url, { reason: "" }),
  ];
  assert.equal(await statusOf(`${origin}/${"0".repeat(32)}/actions/stop`, good), 403);
  assert.equal(await statusOf(`${origin}/actions/stop`, good), 403);
  for (const method of ["GET", "PUT"]) assert.equal(await statusOf(stop, { ...good, method, body: undefined }), 405);
  for (const other of [undefined, "null", new URL(readOnly.url).origin, `https://127.0.0.1:${port}`]) {
    assert.equal(await statusOf(stop, { ...good, headers: other ? { origin: other } : {} }), 403, other);
  }
  const renamed = { host: `board.example:${port}`, origin: `http://board.example:${port}` };
  assert.equal(await statusOf(stop, { ...good, headers: renamed }), 403);
  for (const { url } of [readOnly, inBuild]) {
    assert.equal(await statusOf(`${url}actions/stop`, asPage(url, { reason: "" })), 405);
  }
  assert.match(await act(board, "stop", { reason: 7 }), /^failed: stop needs a valid reason/);
  assert.match(await act(board, "stop", undefined), /^failed: stop needs a valid JSON body/);
  assert.match(await act(board, "stop", { reason: "x".repeat(2 ** 20) }), /^failed: .*at most 1 MB/);
  assert.match(await act(board, "constructor", {}), /^failed: there is no action/);
  assert.match(await act(board, "accept", { hito: "a", words: "approve a" }), /^failed: accept needs a valid seen/);
  assert.deepEqual(snapshot(project), before);

  project.write(".milestones/config.yml", "runner: [");
  assert.match(await act(board, "stop", { reason: "Even so" }), /^done: Every line is stopped/);
  assert.match(project.read("planning/AWAITING_REVIEW.md"), /Even so/);
});

scenario(
  "an action is refused when the commits, the subtasks or the gate aren't those that were shown",
  async (scratch) => {
    const project = await built(scratch);
    const board = await startBoard(project);
    async function refusesAll({ seen }) {
      const before = snapshot(project);
      for (const [name, fields] of Object.entries(DECISIONS)) {
        assert.match(
          await act(board, name, { hito: "a", seen, ...fields }),
          /^failed: the work of a has changed/,
          name,
        );
      }
      assert.deepEqual(snapshot(project), before);
    }
    const first = await ask(board, "packet?hito=a");
    const tip = project.git("commit-tree", "line/main^{tree}", "-p", "line/main", "-m", "By hand");
    project.git("update-ref", "refs/heads/line/main", tip);
    await refusesAll(first);

    const [second, subtask] = [await ask(board, "packet?hito=a"), await ask(board, "subtask?hito=a&id=1.2")];
    project.replace(".milestones/a.md", "[~] 1.2 Two", "[~] 1.2 Another");
    await refusesAll(second);
    assert.match(
      await act(board, "cancel", { hito: "a", id: "1.2", seen: subtask.seen, reason: "" }),
      /^failed: .*changed/,
    );

    await project.ops("rework a 1.1 again");
    await project.ops("autobuild");
    assert.match(
      await act(board, "resolve", { file: "checkpoints/a.md", seen: first.seenGate }),
      /^failed: .*has changed/,
    );
    assert.match(project.read("checkpoints/a.md"), /status: pendiente/);
    const { seen } = await ask(board, "packet?hito=a");
    assert.match(await act(board, "accept", { hito: "a", seen, words: "approve a" }), /^done: Accepted a/);
  },
);

scenario("an accept is refused when its base, or what it lets through, isn't what was shown", async (scratch) => {
  const project = await built(scratch);
  project.git("branch", "release");
  const [board, unsent] = [await startBoard(project), project.plan("a")];
  async function isRefusedAfter(change) {
    const { seen, obstacle } = await ask(board, "packet?hito=a");
    await change();
    const [before, fields] = [snapshot(project), { hito: "a", seen, words: "approve a", keepCode: Boolean(obstacle) }];
    assert.match(await act(board, "accept", fields), /^failed: the work of a has changed/);
    assert.deepEqual(snapshot(project), before);
  }
  await isRefusedAfter(() => project.configure({ base: "release" }));
  project.configure();

  const cancelled = unsent.replace("[~] 1.2", "[-] 1.2");
  project.write(".milestones/a.md", cancelled);
  await isRefusedAfter(async () => {
    await project.ops("rework a 1.1 again");
    project.write(".milestones/a.md", cancelled);
  });
});

scenario("a teammate's change that arrives as an action is pushed refuses it", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: { a: ["1.1 One", "1.2 Two"] } });
  const board = await startBoard(bo);
  await until(async () => (await ask(board, "plan")).lines.length > 0);
  const { seen } = await ask(board, "subtask?hito=a&id=1.2");
  // Bo's first push is held until Ana's is in.
  scratch.write("hold.sh", `touch "$SCRATCH/pushing"; ${waitFor("go")}; exec git receive-pack "$@"`);
  bo.git("config", "remote.origin.receivepack", `sh ${scratch.path("hold.sh")}`);
  const cancelling = act(board, "cancel", { hito: "a", id: "1.2", seen, reason: "" });
  await until(() => scratch.has("pushing"));
  await ana.ops("milestone add a Earlier --position 1");
  scratch.write("go", "");
  assert.match(await cancelling, /^failed: the work of a has changed/);
  assert.doesNotMatch(plan("a"), /\[-\]/);
});

scenario("no build is given the token, not even when it is pasted into feedback", async (scratch) => {
  const telling = (name) => `{ env; ps -o args= -p "$(cat "$SCRATCH/board")"; } > "$SCRATCH/${name}" || true`;
  const project = await built(scratch, {
    agent: `${WRITES_A_FILE}; ${telling("agent")}`,
    runner: { verify: [telling("check")] },
  });
  const board = await startBoard(project);
  scratch.write("board", `${board.pid}`);
  const decide = async (name, fields) =>
    act(board, name, { hito: "a", seen: (await ask(board, "packet?hito=a")).seen, ...fields });
  assert.match(await decide("rework", { text: `As in ${board.url}#/hito=a`, comments: [] }), /^done/);
  await project.ops("autobuild");
  assert.match(scratch.read("prompt-3"), /As in http:.*\/TOKEN\/#/);
  scratch.write("check", "");
  assert.match(await decide("accept", { words: "approve a" }), /^done/);
  assert.match(scratch.read("check"), /OPS_LINE=main[^]*ops\.cjs board/);
  const token = new URL(board.url).pathname.replaceAll("/", "");
  const { code, stdout } = await project.spawn(["grep", "-rl", token, scratch.folder]).finished;
  assert.deepEqual([code, stdout], [1, ""]);
});

scenario("ending the board interrupts the checks of an accept, and nothing is changed", async (scratch) => {
  const verify = [`[ ! -e "$SCRATCH/slow" ] || { touch "$SCRATCH/checking"; ${waitFor("never")}; }`];
  const project = await built(scratch, { runner: { verify } });
  const [before, board] = [snapshot(project), await startBoard(project)];
  scratch.write("slow", "");
  const { seen } = await ask(board, "packet?hito=a");
  request(`${board.url}actions/accept`, asPage(board.url), (response) => response.on("error", () => {}).resume())
    .on("error", () => {}).end(JSON.stringify({ hito: "a", seen, words: "approve a" }));
  await until(() => scratch.has("checking"));
  board.kill("SIGINT");
  assert.equal((await board.finished).code, 0);
  assert.deepEqual(snapshot(project), before);
});

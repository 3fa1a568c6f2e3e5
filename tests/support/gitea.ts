// A real Gitea on loopback, with one repository.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import process from "node:process";
import { findProgram } from "../../src/system/find_program.ts";
import { scenariosWith } from "./real_agents.ts";
import { REPOSITORY, until } from "./scratch.ts";

const GITEA = findProgram("gitea", `${REPOSITORY}/.gitea-server/bin:${process.env.PATH}`);
const [USER, PASSWORD] = ["team", "dummy-password"];
/** Gitea won't run as root. */
const AS_A_USER = process.getuid() === 0 ? ["unshare", "--map-user=65534", "--map-group=65534"] : [];

export function giteaScenarios() {
  if (!GITEA) console.log("Skipping the tests of Gitea: it isn't installed; run .ci/install-gitea.");
  return (name, body) => scenariosWith("git-lfs")(name, body, { ignore: !GITEA });
}

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function startGitea(scratch) {
  const [home, port] = [scratch.folderAt("gitea"), await freePort()];
  home.write(
    "custom/conf/app.ini",
    `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
`,
  );
  const gitea = (...args) =>
    home.spawn([...AS_A_USER, GITEA, ...args], { env: { GITEA_WORK_DIR: home.root, HOME: home.root } });
  const user = [
    "--username",
    USER,
    "--password",
    PASSWORD,
    "--email",
    "team@example.com",
    "--must-change-password=false",
  ];
  for (const args of [["migrate"], ["admin", "user", "create", ...user]]) {
    const { code, output } = await gitea(...args).finished;
    assert.equal(code, 0, output);
  }
  const request = (path, body) =>
    fetch(`http://127.0.0.1:${port}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Basic ${btoa(`${USER}:${PASSWORD}`)}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
  async function post(path, body) {
    const response = await request(path, body);
    assert.ok(response.ok, await response.text());
  }
  let server;
  async function start() {
    server = gitea("web");
    await until(() => request("version").then((response) => response.text(), () => false), "Gitea to listen");
  }
  await start();
  await post("user/repos", { name: "shop", private: true, default_branch: "main" });
  return {
    url: `http://${USER}:${PASSWORD}@127.0.0.1:${port}/${USER}/shop.git`,
    protect: (branch) => post(`repos/${USER}/shop/branch_protections`, { rule_name: branch, enable_push: false }),
    start,
    stop: () => (server.kill("SIGKILL"), server.finished),
  };
}

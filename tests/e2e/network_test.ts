// Each build has a loopback of its own, and a proxy as its way out. Every server here is the test's own, on loopback.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import process from "node:process";
import { listIfExists } from "../../src/system/files.ts";
import { byDefault, landed, withServer } from "../support/confined.ts";
import { sandboxScenarios, scenariosWith } from "../support/real_agents.ts";
import { BUNDLE, independent, NODE, readProc, until, WRITES_A_FILE } from "../support/scratch.ts";

const scenario = scenariosWith("curl", sandboxScenarios());
const viaProxy = (url, flags = "") => `curl -s --noproxy "" -x "$HTTPS_PROXY" ${flags} ${url}`;

scenario(
  "a port of this machine is shut, the baseline says so, and `ports` opens it",
  (scratch) =>
    withServer(async ({ port, requests }) => {
      const runner = {
        sandbox: true,
        agent: { command: "touch a" },
        verify: `curl -sS http://localhost:${port}/check`,
      };
      scratch.write("home/.gradle/gradle.properties", `sonar.host.url=http://localhost:${port}\n`);
      const project = byDefault(scratch, "touch a", { runner });
      assert.match(
        (await project.ops("autobuild", { exit: 1 })).stderr,
        new RegExp(`ports: \\[${port}\\][^]*change those settings`),
      );
      assert.deepEqual(requests, []);
      project.configure({ ...runner, ports: [port] });
      await project.ops("autobuild");
      assert.deepEqual(requests, ["/check", "/check"]);
    }),
);

scenario(
  "the proxy refuses this machine by name or address, but for a listed host, and the review says so",
  (scratch) =>
    withServer(({ port: shut, requests }) =>
      withServer(async ({ port }) => {
        const calls = [`localhost:${shut}`, `127.0.0.1:${shut}`, `localhost:${port}`].flatMap((
          host,
        ) => [viaProxy(`http://${host}/`), viaProxy(`http://${host}/`, "-p")]);
        const project = byDefault(scratch, `(${calls.join("; ")}) | grep -o 'hello\\|refused' | xargs > seen`, {
          runner: { network: ["public", `localhost:${port}`] },
        });
        await project.ops("autobuild");
        assert.deepEqual([landed(project, "seen"), requests], ["refused refused hello hello", []]);
        const told = `reached \`localhost:${port}\`; refused \`127.0.0.1:${shut}\`, \`localhost:${shut}\``;
        assert.ok((await project.ops("review m")).stdout.includes(told));
      })
    ),
);

scenario(
  "a registry is reached where npm is set to find it, but not with `network: none`",
  (scratch) =>
    withServer(async ({ port, requests }) => {
      scratch.write("home/.npmrc", `registry=http://localhost:${port}/\n`);
      const runner = { sandbox: true, agent: { command: "touch a" }, verify: `curl -sf "$(npm config get registry)"` };
      const project = byDefault(scratch, "touch a", { runner: { ...runner, network: "none" } });
      await project.ops("autobuild", { exit: 1 });
      assert.deepEqual(requests, []);
      project.configure(runner);
      await project.ops("autobuild");
    }),
);

scenario(
  "so is an index of uv's, but no other address of the project's manifest",
  (scratch) =>
    withServer(({ port: other }) =>
      withServer(async ({ port }) => {
        const manifest =
          `[[tool.uv.index]]\nname = "own"\nurl = "http://localhost:${port}/simple"\n[tool.docs]\nurl = "http://localhost:${other}"\n`;
        const project = byDefault(scratch, `curl -s localhost:${other} localhost:${port} > seen`, {
          files: { "pyproject.toml": manifest },
        });
        await project.ops("autobuild");
        assert.equal(landed(project, "seen"), "hello");
      })
    ),
);

scenario(
  "a company's proxy carries what is allowed, and its password stays outside",
  (scratch) =>
    withServer(async ({ port, requests }) => {
      const script = "curl -s http://listed.invalid/a http://other.invalid/b > seen; ! env | grep 'hush[e]d'";
      const project = byDefault(scratch, script, { runner: { network: ["listed.invalid"] } });
      await project.ops("autobuild", { env: { http_proxy: `http://me:hushed@127.0.0.1:${port}` } });
      assert.match(landed(project, "seen"), /^hello.*refused other\.invalid/);
      assert.deepEqual(requests, [`http://listed.invalid/a Basic ${btoa("me:hushed")}`]);
    }),
);

const SERVES =
  `node -e 'http.createServer((_, out) => out.end(process.env.OPS_TASK + fs.readdirSync(os.tmpdir()).includes("used"))).listen(3000, () => fs.writeFileSync(os.tmpdir() + "/used", ""))'`;

scenario("builds at once each have their own service on one port, which ends with them", async (scratch) => {
  const meet = `touch ~/met/$OPS_SLOT; while [ $(ls ~/met | wc -l) -lt 3 ]; do sleep 0.02; done`;
  const asks = 'test "$(curl -s localhost:3000)" = "${OPS_TASK}true"';
  const project = byDefault(scratch, `${meet}; ${asks} && ${WRITES_A_FILE}`, {
    milestones: { m: independent(3) },
    runner: { services: `test ! -e $TMPDIR/used && ${SERVES}`, setup: asks, verify: asks, writable: "~/met" },
  });
  await project.ops("autobuild --jobs 3");
  assert.equal(project.landed().length, 3);
  await until(() =>
    !readdirSync("/proc").some((pid) => readProc(pid, "environ").includes(`SCRATCH=${scratch.folder}\0`))
  );
});

scenario("a service that fails is the baseline's failure, and one in the background lasts", async (scratch) => {
  const project = byDefault(scratch, "touch a", { runner: { services: "echo no disk; exit 3" } });
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /a service, exited 3[^]*no disk/);
  project.configure({
    sandbox: true,
    agent: { command: "touch a" },
    services: `${SERVES} & until curl -s localhost:3000; do sleep 0.02; done`,
    verify: "curl -s localhost:3000",
  });
  await project.ops("autobuild");
});

// PostgreSQL refuses to run as root.
const AS_A_USER = ["unshare", "--map-user=65534", "--map-group=65534"];
const PATH = listIfExists("/usr/lib/postgresql").map((version) => `/usr/lib/postgresql/${version}/bin:`).join("");
const POSTGRES = 'initdb -D "$TMPDIR/db" -U postgres -A trust --no-sync && postgres -D "$TMPDIR/db" -k "$TMPDIR" -F';
const withPostgres = scenariosWith(`${PATH.split(":")[0] || "/none"}/initdb`, scenario);

async function buildThree(scratch, runner) {
  const creates = `psql "$DATABASE_URL" -c 'create table shop ()'`;
  const project = byDefault(scratch, `${creates} && ${WRITES_A_FILE}`, {
    milestones: { m: independent(3) },
    runner: { verify: creates, ...runner },
  });
  const argv = [...AS_A_USER, NODE, BUNDLE, "autobuild", "--jobs", "3"];
  const { code, output } = await project.spawn(argv, { env: { PATH: PATH + scratch.env.PATH } }).finished;
  assert.deepEqual([code, project.landed().length], [0, 3], output);
}

withPostgres(
  "each build and each candidate gets a PostgreSQL of its own",
  (scratch) =>
    buildThree(scratch, { services: POSTGRES, env: { DATABASE_URL: "postgres://postgres@localhost/postgres" } }),
);

withPostgres("or they share one, with a database for each slot", async (scratch) => {
  const port = await new Promise((resolve) => withServer(({ port }) => setTimeout(resolve, 50, port)));
  const server = `TMPDIR=$SCRATCH; ${POSTGRES.replace("&& postgres", "&& exec postgres")} -p ${port}`;
  const started = scratch.folderAt(".").spawn([...AS_A_USER, "sh", "-c", server], {
    env: { PATH: PATH + scratch.env.PATH },
  });
  await until(() => started.stderr.includes("ready to accept"));
  await buildThree(scratch, {
    ports: [port],
    env: { PGHOST: "localhost", PGPORT: String(port), PGUSER: "postgres", DATABASE_URL: "test_$OPS_SLOT" },
    setup: 'dropdb --if-exists "$DATABASE_URL" && createdb "$DATABASE_URL"',
  });
});

scenario("a run goes on when the relays of its networks are killed", async (scratch) => {
  const project = byDefault(scratch, `touch a ~/met/up; until [ -e ~/met/go ]; do sleep 0.02; done`, {
    runner: { writable: "~/met" },
  });
  const run = project.start("autobuild");
  await until(() => scratch.has("home/met/up"));
  const children = (pid) =>
    readdirSync("/proc").filter((other) =>
      /^\d+$/.test(other) && readProc(other, "status").includes(`\nPPid:\t${pid}\n`)
    );
  const relays = children(run.pid).filter((pid) => readProc(pid, "cmdline").includes("--unshare-net"));
  assert.equal(relays.length, 2);
  for (const pid of relays.flatMap(children)) process.kill(Number(pid), "SIGKILL");
  await until(() => !children(run.pid).some((pid) => relays.includes(pid)));
  scratch.write("home/met/go", "");
  assert.equal((await run.finished).code, 0, run.stderr);
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { OpsError } from "../../text/errors.ts";
import { listeningPorts } from "./gateway.ts";
import { type Gateway, proxyServer } from "./proxy.ts";

/**
 * Holds the network open, and carries its connections to the runner's socket. Its own socket takes connections the other way, each with a port's five digits first. Each line of input lists the ports to
 * forward, and is answered once they listen. It ends with its input, so also when the runner is killed.
 */
const RELAY = `
import { rmSync } from "node:fs"; import net from "node:net"; import { createInterface } from "node:readline";
const folder = process.env.FOLDER, open = new Map();
const listen = (port, host, head) => new Promise((done) => {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (inner) => {
    const outer = net.connect({ path: folder + "/socket", allowHalfOpen: true });
    if (head) outer.write(head);
    inner.on("error", () => outer.destroy()).pipe(outer).on("error", () => inner.destroy()).pipe(inner);
  }).on("error", () => done()).listen(port, host, () => done(server));
});
const proxy = await listen(0, "127.0.0.1");
await new Promise((done) => net.createServer({ allowHalfOpen: true }, (outer) => outer.on("error", () => {}).once("readable", () => {
  const port = Number(outer.read(5));
  if (!port) return outer.destroy();
  const lookup = (_, __, found) => found(null, [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }]);
  const inner = net.connect({ host: "localhost", port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
  inner.on("error", () => outer.destroy()).pipe(outer).on("close", () => inner.destroy()).pipe(inner);
})).listen(folder + "/inward", done));
for await (const line of createInterface(process.stdin)) {
  const ports = JSON.parse(line);
  for (const [port, servers] of open) if (!ports.includes(port) && open.delete(port)) for (const one of servers) one?.close();
  for (const port of ports.filter((port) => !open.has(port))) {
    open.set(port, await Promise.all(["127.0.0.1", "::1"].map((host) => listen(port, host, "FORWARD " + port + "\\r\\n\\r\\n"))));
  }
  process.stdout.write(process.pid + " " + proxy.address().port + "\\n");
}
rmSync(folder, { recursive: true, force: true });
process.exit();`;

/** A loopback of its own for what runs in one worktree. It outlasts each command, so that services can. */
export interface PrivateNetwork {
  /** Sets what may be reached from now on. Gives a process in the network, and the proxy's address there. */
  open(gateway: Gateway): Promise<{ pid: number; proxy: string }>;
  /** The ports that its commands listen on, and a connection to one of them. */
  serving(): Promise<number[]>;
  connect(port: number): Socket;
  hasEnded(): boolean;
  close(): void;
}

export function startNetwork(bubblewrap: string): PrivateNetwork {
  // A socket's path must be short.
  const folder = mkdtempSync("/tmp/ops-net-");
  let current: Gateway | undefined;
  const proxy = proxyServer(() => current);
  const listening = once(proxy.server.listen(join(folder, "socket")), "listening");

  const runtime = process.versions.deno ? ["eval", "--no-config", RELAY] : ["--input-type=module", "-e", RELAY];
  const isolation = ["--unshare-user", "--unshare-net", "--cap-add", "CAP_NET_BIND_SERVICE", "--dev-bind", "/", "/"];
  const relay = spawn(bubblewrap, [...isolation, process.execPath, ...runtime], {
    cwd: "/",
    env: { FOLDER: folder },
    detached: true,
  });
  let complaint = "";
  relay.stderr.on("data", (chunk) => complaint += chunk);
  relay.stdin.on("error", () => {});
  const ended = new Promise((resolve) => relay.on("close", resolve).on("error", resolve));
  const answers = createInterface(relay.stdout)[Symbol.asyncIterator]();
  async function forward(ports: string): Promise<{ pid: number; proxy: string }> {
    relay.stdin.write(`${ports}\n`);
    const [{ value }] = await Promise.all([answers.next(), listening]);
    const [pid, port] = String(value).split(" ");
    if (value) return { pid: Number(pid), proxy: `http://127.0.0.1:${port}` };
    await ended;
    throw new OpsError("a build's own network has ended, or didn't start", {
      cause: complaint.trim() || undefined,
      "to do without": "set `network: host`",
    });
  }

  let last: { ports: string; ready: ReturnType<typeof forward> } | undefined;
  return {
    open(gateway) {
      current = gateway;
      const ports = JSON.stringify(gateway.ports);
      if (last?.ports !== ports) last = { ports, ready: forward(ports) };
      return last.ready;
    },
    async serving() {
      const inside = await last?.ready;
      const own = [...current?.ports ?? [], inside && Number(new URL(inside.proxy).port)];
      return inside ? listeningPorts(inside.pid).filter((port) => !own.includes(port)) : [];
    },
    connect(port) {
      const socket = connect({ path: join(folder, "inward"), allowHalfOpen: true });
      socket.write(String(port).padStart(5, "0"));
      return socket;
    },
    hasEnded: () => relay.exitCode !== null || relay.signalCode !== null,
    close() {
      relay.stdin.end();
      proxy.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

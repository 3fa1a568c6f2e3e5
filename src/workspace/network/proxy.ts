import { Buffer } from "node:buffer";
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { lateBuiltin } from "../../system/late_builtin.ts";
import { errorMessage } from "../../text/errors.ts";
import { isListed, isLoopback, isPublic, nameOf, type Target, targetOf } from "./reach.ts";

const HEAD_LIMIT = 65_536;

/** What a build may reach just now, and where that is noted. */
export interface Gateway {
  /** Which addresses are open without being listed. */
  opens: "none" | "public" | "all";
  /** Hosts that are reached wherever they are. */
  hosts: readonly string[];
  /** More of those, asked for only before a refusal. */
  moreHosts(): Promise<string[]>;
  /** Of this machine's loopback. */
  ports: readonly number[];
  /** A company's proxy, and the hosts that go around it. */
  upstream: { http?: string; https?: string; except: string };
  note(host: string, outcome: "reached" | "refused"): void;
  /** May hold a connection back, or drop it. */
  mayConnect?(): Promise<boolean>;
  /** The `name:password` that a client must give. */
  login?: string;
}

/** A server that doesn't listen yet. `current` gives the rules for each new connection. */
export function proxyServer(current: () => Gateway | undefined): { server: Server; close(): void } {
  const clients = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    clients.add(client);
    client.on("error", () => client.destroy()).on("close", () => clients.delete(client));
    const gateway = current();
    if (gateway) serveBuild(client, gateway).catch(() => client.destroy());
  });
  return {
    server,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

/** Serves one connection from a build: an HTTP proxy's request, or the relay's `FORWARD <port>`. */
async function serveBuild(client: Socket, gateway: Gateway): Promise<void> {
  const { head, rest } = await readHead(client);
  const [first = "", ...fields] = head.split("\r\n");
  const [method, subject = ""] = first.split(" ");
  const answer = (status: string, text: string): void =>
    void client.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n${text}\n`).resume();
  if (gateway.login && /^proxy-authorization: *basic +(\S+)/im.exec(head)?.[1] !== btoa(gateway.login)) {
    return answer(
      '407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="ops"',
      "This is autobuild's proxy.",
    );
  }
  if (method === "FORWARD") {
    if (!gateway.ports.includes(Number(subject))) return void client.destroy();
    return splice(client, await dial({ host: "localhost", port: Number(subject) }, LOOPBACK), rest);
  }
  const isTunnel = method === "CONNECT";
  const target = isTunnel ? targetOf(`https://${subject}`) : /^http:/i.test(subject) ? targetOf(subject) : undefined;
  if (!target) return answer("400 Bad Request", "This is autobuild's proxy.");
  if (await gateway.mayConnect?.() === false) return void client.destroy();
  try {
    const upstream = goesAround(target, gateway.upstream.except)
      ? undefined
      : gateway.upstream[isTunnel ? "https" : "http"];
    const addresses = await admit(target, gateway, upstream !== undefined);
    gateway.note(nameOf(target), addresses ? "reached" : "refused");
    if (!addresses) {
      return answer(
        "403 Forbidden",
        `autobuild's sandbox refused ${nameOf(target)}. The setting \`network\` opens it.`,
      );
    }
    // One request a connection, since the next may be for another host.
    const kept = fields.filter((field) => !/^(proxy-[\w-]+|keep-alive):|^connection:(?!.*upgrade)/i.test(field));
    const request = (line: string, ...more: string[]): Buffer =>
      Buffer.concat([
        Buffer.from([line, ...kept, ...more, ...isTunnel ? [] : ["Connection: close"], "", ""].join("\r\n"), "latin1"),
        rest,
      ]);
    if (upstream) {
      const { server, fields } = await dialProxy(upstream);
      return splice(client, server, request(first, ...fields));
    }
    const server = await dial(target, addresses);
    if (isTunnel) client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    splice(client, server, isTunnel ? rest : request(first.replace(/ http:\/\/[^/? ]*\/?/i, " /")));
  } catch (error) {
    answer("502 Bad Gateway", `Cannot connect to ${nameOf(target)}: ${errorMessage(error)}`);
  }
}

const LOOPBACK = [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }];

/** The addresses at which a build may reach a target. They are the ones dialled, so a name can't change in between. */
async function admit(target: Target, gateway: Gateway, hasUpstream: boolean): Promise<LookupAddress[] | undefined> {
  // Behind a company's proxy, outside names often don't resolve.
  const resolved = (): Promise<LookupAddress[]> =>
    lookup(target.host, { all: true }).catch((error) => hasUpstream ? [] : Promise.reject(error));
  if (
    gateway.opens === "all" || isListed(target, gateway.hosts) ||
    (isLoopback(target) && gateway.ports.includes(target.port))
  ) return resolved();
  const addresses = gateway.opens === "public" ? await resolved() : undefined;
  const own = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  if (addresses?.every(({ address }) => isPublic(address, own))) return addresses;
  return isListed(target, await gateway.moreHosts()) ? addresses ?? resolved() : undefined;
}

function goesAround(target: Target, except: string): boolean {
  const names = except.split(/[\s,]+/).filter(Boolean).map((name) => name.replace(/^\*?\./, ""));
  return isLoopback(target) || names.includes("*") || isListed(target, names.flatMap((name) => [name, `*.${name}`]));
}

async function dial({ host, port }: Target, addresses: LookupAddress[]): Promise<Socket> {
  const socket = connect({
    host,
    port,
    allowHalfOpen: true,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_host, _options, done) => done(null, addresses),
  });
  await once(socket, "connect");
  return socket;
}

async function dialProxy(address: string): Promise<{ server: Socket; fields: string[] }> {
  const url = new URL(address.includes("://") ? address : `http://${address}`);
  const { host, port } = targetOf(url.href) as Target;
  const isSecure = url.protocol === "https:";
  const server = isSecure
    ? lateBuiltin<typeof import("node:tls")>("node:tls").connect({ host, port })
    : connect({ host, port, allowHalfOpen: true });
  await once(server, isSecure ? "secureConnect" : "connect");
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  return { server, fields: url.username ? [`Proxy-Authorization: Basic ${login}`] : [] };
}

function splice(client: Socket, server: Socket, first: Buffer): void {
  if (client.destroyed) return void server.destroy();
  if (first.length > 0) server.write(first);
  server.on("error", () => client.destroy());
  client.on("close", () => server.destroySoon());
  client.pipe(server).pipe(client);
}

function readHead(client: Socket): Promise<{ head: string; rest: Buffer }> {
  return new Promise((resolve) => {
    let read = Buffer.alloc(0);
    client.on("data", function take(chunk: Buffer): void {
      read = Buffer.concat([read, chunk]);
      const end = read.indexOf("\r\n\r\n");
      if (end < 0) return void (read.length > HEAD_LIMIT && client.destroy());
      client.off("data", take).pause();
      resolve({ head: read.toString("latin1", 0, end), rest: read.subarray(end + 4) });
    });
  });
}

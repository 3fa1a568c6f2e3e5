import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { type Caller, requireCount } from "../../src/project/caller.ts";
import { projectOf, refuseNoProject } from "../../src/project/project.ts";
import { randomToken } from "../../src/system/token.ts";
import { errorCode, errorMessage, OpsError, UsageError } from "../../src/text/errors.ts";
import { ASSETS } from "./assets.ts";
import { openQueries, type Queries } from "./queries.ts";

const LOOPBACK = "127.0.0.1";
const LAST_PORT = 65_535;
const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script-src", "style-src", "img-src", "connect-src"].map((kind) => `${kind} 'self'`),
    ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((kind) => `${kind} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cache-control": "no-store",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};
const TYPES: Record<string, string> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
};

/** A board that is being served. */
export interface Board {
  /** Holds the token, so whoever has it can read the project. */
  url: string;
  /** Stops serving it. */
  close(): Promise<void>;
}

interface HttpAnswer {
  status: number;
  type: string;
  body: string;
}

/** Serves a read-only page of the project on loopback. The default port is any free one. */
export async function openBoard(caller: Caller, { port = 0 }: { port?: number } = {}): Promise<Board> {
  requireCount("port", port, 0);
  if (port > LAST_PORT) throw new UsageError(`port can be at most ${LAST_PORT}`);
  const project = await projectOf(caller);
  refuseNoProject(project, (await project.store.read()).files);
  const token = randomToken(16);
  const queries = openQueries(project);
  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request, { token, queries, port: ownPort() });
    response.writeHead(status, { ...HEADERS, allow: "GET", "content-type": `${type}; charset=utf-8` }).end(body);
  });
  const ownPort = (): number => (server.address() as AddressInfo | null)?.port ?? 0;
  await new Promise<void>((resolve, reject) => server.on("error", reject).listen(port, LOOPBACK, resolve)).catch(
    (error) => {
      const why = errorCode(error) === "EADDRINUSE" ? "it is in use" : errorMessage(error);
      throw new OpsError(`cannot listen on port ${port}: ${why}`, { "to take any free one": "ops board" });
    },
  );
  return {
    url: `http://${LOOPBACK}:${ownPort()}/${token}/`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function answer(
  { method, url = "", headers }: IncomingMessage,
  { token, port, queries }: { token: string; port: number; queries: Queries },
): Promise<HttpAnswer> {
  const plain = (status: number, body: string): HttpAnswer => ({ status, type: "text/plain", body });
  // The token is the first part of the path, so that every relative address in the page carries it.
  const [, given = "", name, search] = /^\/([^/?]*)\/([^?]*)\??(.*)/.exec(url) ?? [];
  // Another name would be a foreign site whose DNS points here. A browser leaves port 80 out.
  const isOwnHost = [LOOPBACK, "localhost"].some((host) => headers.host === (port === 80 ? host : `${host}:${port}`));
  if (!isOwnHost || !isSame(given, token)) return plain(403, "Open the address that `ops board` printed.");
  if (method !== "GET") return plain(405, "The board only reads.");

  const path = name || "index.html";
  const asset = ASSETS.get(path);
  if (asset !== undefined) return { status: 200, type: TYPES[path.split(".")[1] ?? ""] ?? "text/plain", body: asset };
  const query = queries.get(path);
  if (!query) return plain(404, "There is no such page.");
  try {
    return { status: 200, type: "application/json", body: JSON.stringify(await query(new URLSearchParams(search))) };
  } catch (error) {
    return plain(error instanceof OpsError ? 400 : 500, errorMessage(error));
  }
}

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

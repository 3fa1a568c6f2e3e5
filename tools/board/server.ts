import type { Buffer } from "node:buffer";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type Caller, requireCount } from "../../src/project/caller.ts";
import { type Project, projectOf, refuseNoProject } from "../../src/project/project.ts";
import { randomToken } from "../../src/system/token.ts";
import { errorCode, errorMessage, OpsError, UsageError } from "../../src/text/errors.ts";
import { admit, LOOPBACK } from "./access.ts";
import { imageOf } from "./changes_view.ts";
import { openQueries } from "./queries.ts";
import { streamAction } from "./stream_action.ts";

const LAST_PORT = 65_535;
const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script-src", "style-src", "img-src", "connect-src"].map((kind) => `${kind} 'self'`),
    ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((kind) => `${kind} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};
/** An agent may have written an SVG. Opened in a tab of its own, it must run nothing and load nothing. */
const IMAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox";
const TYPES: Record<string, string> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
};

/** A board that is being served. */
export interface Board {
  /** Holds the token, so whoever has it can read the project, and decide in your name unless the board only reads. */
  url: string;
  /** Interrupts the actions that are under way, and waits for them. */
  close(): Promise<void>;
}

/** How `openBoard` serves the page. */
export interface BoardOptions {
  /** The default is any free one. */
  port?: number;
  /** Shows everything, and lets nobody decide. */
  readOnly?: boolean;
}

interface HttpAnswer {
  status?: number;
  type?: string;
  body: string | Buffer;
  headers?: Record<string, string>;
}

/** Serves the project's page on loopback. */
export async function openBoard(caller: Caller, { port = 0, readOnly = false }: BoardOptions = {}): Promise<Board> {
  requireCount("port", port, 0);
  if (port > LAST_PORT) throw new UsageError(`port can be at most ${LAST_PORT}`);
  const project = await projectOf(caller);
  refuseNoProject(project, (await project.store.read()).files);
  const [token, isReadOnly] = [randomToken(16), readOnly || caller.build !== undefined];
  const read = await openReader(project, isReadOnly);
  const [closing, acting] = [new AbortController(), new Set<Promise<void>>()];

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const admitted = admit(request, { token, port: ownPort(), isReadOnly });
    switch (admitted.kind) {
      case "refused": {
        const { status, why, allow } = admitted;
        return send(response, { status, body: why, headers: allow === undefined ? {} : { allow } });
      }
      case "redirect":
        return send(response, { status: 308, body: "", headers: { location: admitted.location } });
      case "read":
        return send(response, await read(admitted.path, admitted.parameters).catch(failureOf));
      case "write": {
        response.writeHead(200, { ...HEADERS, "content-type": "application/x-ndjson" });
        const action = streamAction({ ...caller, signal: closing.signal }, { ...admitted, token, request, response });
        acting.add(action);
        await action.finally(() => acting.delete(action));
      }
    }
  }

  const server = createServer(serve);
  const ownPort = (): number => (server.address() as AddressInfo | null)?.port ?? 0;
  await new Promise<void>((resolve, reject) => server.on("error", reject).listen(port, LOOPBACK, resolve)).catch(
    (error) => {
      const why = errorCode(error) === "EADDRINUSE" ? "it is in use" : errorMessage(error);
      throw new OpsError(`cannot listen on port ${port}: ${why}`, { "to take any free one": "ops board" });
    },
  );
  return {
    url: `http://${LOOPBACK}:${ownPort()}/${token}/`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      closing.abort("SIGINT");
      server.closeAllConnections();
      await Promise.all([closed, ...acting]);
    },
  };
}

async function openReader(
  project: Project,
  isReadOnly: boolean,
): Promise<(path: string, parameters: Record<string, string>) => Promise<HttpAnswer>> {
  const files = new Map(Object.entries(await (await import("./page_files.ts")).pageFiles()));
  const queries = new Map(Object.entries(openQueries(project, isReadOnly)).map(([name, ask]) => [`api/${name}`, ask]));
  return async (path, parameters) => {
    const name = path || "index.html";
    const [file, query] = [files.get(name), queries.get(name)];
    if (file !== undefined) return { type: `${TYPES[name.split(".")[1] ?? ""]}; charset=utf-8`, body: file };
    if (query) return { type: "application/json", body: JSON.stringify(await query(parameters)) };
    if (name !== "image") return { status: 404, body: "There is no such page." };
    return { ...await imageOf(project, parameters), headers: { "content-security-policy": IMAGE_POLICY } };
  };
}

function failureOf(error: unknown): HttpAnswer {
  return { status: error instanceof OpsError ? 400 : 500, body: errorMessage(error) };
}

function send(response: ServerResponse, answer: HttpAnswer): void {
  const { status = 200, type = "text/plain; charset=utf-8", body, headers } = answer;
  response.writeHead(status, { ...HEADERS, "content-type": type, ...headers }).end(body);
}

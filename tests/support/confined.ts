// Projects under the default settings, and servers on loopback for their builds to reach or not.
import { once } from "node:events";
import { createServer } from "node:http";

/** A project whose agent is the shell text `script`, with no `sandbox` setting. */
export function byDefault(scratch, script, { runner, ...rest } = {}) {
  const agent = { command: script, ...runner?.agent };
  return scratch.project({
    milestones: { m: ["1.1 One"] },
    ...rest,
    runner: { sandbox: undefined, attempts: 1, ...runner, agent },
  });
}

export const landed = (project, name) => project.git("show", `line/main:${name}`);

/** Answers every request with "hello" while `body` runs. `address` is a socket's path, or a free port. */
export async function withServer(body, address = { port: 0, host: "127.0.0.1" }) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push([request.url, request.headers["proxy-authorization"]].filter(Boolean).join(" "));
    response.end("hello");
  });
  await once(server.listen(address), "listening");
  try {
    await body({ port: server.address()?.port, requests });
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

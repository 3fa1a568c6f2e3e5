import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Environment } from "../../system/child.ts";
import { type Gateway, proxyServer } from "./proxy.ts";

/**
 * A proxy for a command on this machine's own network, which refuses nothing but can hold a connection back. It has a
 * password, since other accounts share that loopback and it may carry the person's login to a company's proxy.
 */
export async function startPassThrough(gateway: Gateway): Promise<{ env: Environment; close(): void }> {
  const login = `ops:${randomUUID()}`;
  const { server, close } = proxyServer(() => ({ ...gateway, opens: "all", ports: [], login, note() {} }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://${login}@127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { env: { HTTPS_PROXY: address, https_proxy: address }, close };
}

import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import { sleep } from "../../system/sleep.ts";
import type { PrivateNetwork } from "./private_network.ts";

const POLL_MS = 100;
const LOOPBACK = "127.0.0.1";

/**
 * Until `signal` aborts, offers on this machine's loopback each port that something listens on in a private network:
 * under the same number if that is free, else under another. An address has no scheme, since a port may be a database's.
 */
export async function exposePorts(
  network: PrivateNetwork,
  onExposed: (port: number, address: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const servers = new Map<number, Server>();
  for (; !signal.aborted; await sleep(POLL_MS, signal)) {
    for (const port of (await network.serving()).filter((port) => !servers.has(port))) {
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
        const inner = network.connect(port).on("error", () => client.destroy());
        client.on("error", () => {}).on("close", () => inner.destroy()).pipe(inner).pipe(client);
      });
      const listen = (number: number) => once(server.listen(number, LOOPBACK), "listening");
      await listen(port).catch(() => listen(0));
      servers.set(port, server);
      onExposed(port, `${LOOPBACK}:${(server.address() as AddressInfo).port}`);
    }
  }
  for (const server of servers.values()) server.close();
}

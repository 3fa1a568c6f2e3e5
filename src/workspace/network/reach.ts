import ipaddr from "ipaddr.js";

export interface Target {
  /** In lower case, and an IPv6 address without its brackets. */
  host: string;
  port: number;
}

/** Whether an address is one that anyone on the internet could reach. `own` are this machine's. */
export function isPublic(address: string, own: readonly string[]): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  // A network with only IPv6 reaches the rest through addresses that end in an IPv4 one.
  if (parsed.range() === "rfc6052") return isPublic(parsed.toByteArray().slice(-4).join("."), own);
  return parsed.range() === "unicast" && !own.some((other) => String(ipaddr.process(other)) === String(parsed));
}

/** Whether one of `patterns` is its host, with its port or with none. `*.example.com` covers the names below that. */
export function isListed({ host, port }: Target, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => {
    const [, bracketed, plain, only] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(pattern.toLowerCase()) ?? [];
    const name = bracketed ?? plain ?? "";
    return (name === host || (name.startsWith("*.") && host.endsWith(name.slice(1)))) &&
      (!only || Number(only) === port);
  });
}

export function targetOf(url: string): Target | undefined {
  if (!URL.canParse(url)) return undefined;
  const { hostname, port, protocol } = new URL(url);
  return { host: hostname.replace(/^\[|[\].]$/g, ""), port: Number(port) || (protocol === "https:" ? 443 : 80) };
}

/** As `network` would list it. */
export function nameOf({ host, port }: Target, withPort = port !== 80 && port !== 443): string {
  return (host.includes(":") ? `[${host}]` : host) + (withPort ? `:${port}` : "");
}

export function isLoopback({ host }: Target): boolean {
  return /^(localhost|127(\.\d+){3}|::1|0\.0\.0\.0)$/.test(host);
}

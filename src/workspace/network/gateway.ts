import { readFileSync } from "node:fs";
import type { LineSettings } from "../../settings/line_settings.ts";
import type { Environment } from "../../system/child.ts";
import { ifPossible } from "../../system/files.ts";
import type { Gateway } from "./proxy.ts";
import { isLoopback, nameOf, type Target, targetOf } from "./reach.ts";

const PROXY_VARIABLES = `HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy npm_config_proxy
  npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY`.split(/\s+/);
const LOOPBACK_NAMES = "localhost,127.0.0.1,::1,0.0.0.0,.localhost";

/** Where the person's package managers go. */
export interface Registries {
  /** The addresses that their settings name. */
  registries: string[];
  proxy?: string;
  /** Those that the tools themselves tell of, defaults and the project's included. That takes a moment. */
  askTools(): Promise<string[]>;
}

/** What a command may reach under a line's settings. `endpoints` are the addresses of an agent's model and tools. */
export function gatewayFor(
  { network, ports }: Pick<LineSettings, "network" | "ports">,
  { env, tools, endpoints, note }: {
    env: Environment;
    tools: Registries;
    endpoints: readonly string[];
    note: Gateway["note"];
  },
): Gateway {
  const isShut = network.includes("none");
  const targets = (urls: readonly string[]): Target[] => urls.flatMap((url) => targetOf(url) ?? []);
  const names = (all: Target[]): string[] => all.map((target) => nameOf(target, true));
  const trusted = targets([...endpoints, ...isShut ? [] : tools.registries]);
  const variable = (name: string): string | undefined => env[name] || env[name.toUpperCase()] || undefined;
  // On this machine's network, only npm goes through npm's proxy.
  const ofNpm = network.includes("host") ? undefined : variable("npm_config_proxy") ?? tools.proxy;
  const general = variable("all_proxy")?.match(/^http.*/)?.[0] ?? ofNpm;
  return {
    opens: network.includes("public") ? "public" : "none",
    hosts: [...network.filter((word) => !/^(public|none)$/.test(word)), ...names(trusted)],
    moreHosts: async () => isShut ? [] : names(targets(await tools.askTools())),
    ports: [...new Set([...ports, ...trusted.filter(isLoopback).map(({ port }) => port)])],
    upstream: {
      http: variable("http_proxy") ?? general,
      https: variable("https_proxy") ?? general,
      except: variable("no_proxy") ?? "",
    },
    note,
  };
}

export function proxyEnvironment(proxy: string, env: Environment): Environment {
  const { hostname, port } = new URL(proxy);
  const java = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=${hostname} -D${scheme}.proxyPort=${port}`),
    // From 3.9 on, Maven heeds those only when told to.
    "-Daether.connector.http.useSystemProperties=true",
  ].join(" ");
  return {
    ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, proxy])),
    ...Object.fromEntries(["NO_PROXY", "no_proxy", "npm_config_noproxy"].map((name) => [name, LOOPBACK_NAMES])),
    ...Object.fromEntries(["GRADLE_OPTS", "MAVEN_OPTS"].map((name) => [name, `${env[name] ?? ""} ${java}`.trim()])),
    NODE_USE_ENV_PROXY: "1",
  };
}

/** The TCP ports that something listens on, in the network of a process. Only Linux tells. */
export function listeningPorts(pid: number | "self"): number[] {
  const rows = ["tcp", "tcp6"].map((name) => ifPossible(() => readFileSync(`/proc/${pid}/net/${name}`, "latin1")) ?? "")
    .join("");
  return [...new Set(Array.from(rows.matchAll(/:([\dA-F]{4}) 0+:0000 0A /g), ([, port = ""]) => parseInt(port, 16)))];
}

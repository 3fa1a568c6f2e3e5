import { isWithin, realPath } from "../../system/files.ts";
import type { Failure } from "../../text/failure.ts";
import { yamlString } from "../../text/yaml.ts";
import { listeningPorts } from "../network/gateway.ts";
import { type Access, expandPath, isEmptied, outermostFirst, ruleFor } from "./access.ts";

const HEADING = "The sandbox may be the cause. In .milestones/config.yml, under `runner`:";
const NO_ANSWER = /refused|(n[o']t|failed to|unable to) (connect|reach)|connection (failed|error)|ECONN/i;
const NO_ROUTE =
  /EAI_AGAIN|ENETUNREACH|network is unreachable|could not (resolve|translate) host|name resolution|UnknownHostException|UnresolvedAddress/i;
const PATH = /(?<![\w.:/-])(?:~|\.\.)?\/[^\s:'"`,;()[\]<>‘’]+/g;
/** A test that passed may well have a secret's name in its title. */
const PASSED = /^\s*(ok |✓|✔|PASS|--- PASS).*|.*( PASSED| \.\.\. ok)\b.*/gm;
const FIRST_PASSING_PORT = 32_768;
const SHOWN = 5;

/** What the sandbox kept from one command. */
export interface Kept {
  rules: readonly Access[];
  cwd: string;
  /** The folders that the project depends on. An error seldom names them. */
  siblings: readonly string[];
  variables: readonly string[];
  /** Absent on the machine's own network. */
  network?: { refused: ReadonlySet<string>; ports: readonly number[] };
}

/** Says what a command that failed was refused, as far as its output shows, and which setting opens each. */
export function explainRefusals(
  output: string,
  { rules, cwd, siblings, variables, network }: Kept,
): string | undefined {
  const ordered = outermostFirst(rules);
  const words = new Set(output.replace(PASSED, "").match(/\w+/g));
  const pathsIn = (pattern: RegExp): string[] =>
    [
      ...new Set(
        output.split("\n").filter((line) => pattern.test(line)).join("\n").replace(/(unix|file):\/\//g, " ").match(
          PATH,
        ),
      ),
    ].map((path) => expandPath(path.replace(/\.$/, ""), cwd));
  const hidden = [...new Set([...siblings, ...pathsIn(/./)])].filter((path) => {
    const real = realPath(path) ?? "";
    const rule = ruleFor(ordered, real);
    const isCovered = rule?.kind === "show" && rule.source === "/dev/null";
    return real && (isCovered || (isEmptied(rule) && !ordered.some((other) => isWithin(other.path, real))));
  });
  const isDocker = (path: string): boolean => /(docker|podman)\.sock$/.test(path);
  const shut = network && NO_ANSWER.test(output)
    ? listeningPorts("self").filter((port) => !network.ports.includes(port))
    : [];
  const named = shut.filter((port) => words.has(String(port)));
  const isVague = /connection refused/i.test(output) && !/(:|port )\d{4,5}\b/.test(output);
  const ports = named.length === 0 && isVague ? shut.filter((port) => port > 1024 && port < FIRST_PASSING_PORT) : named;
  const row = (setting: string, items: readonly (string | number)[], what: string): string[] =>
    items.length > 0 ? [`  ${setting.replace("…", items.slice(0, SHOWN).join(", "))}  # ${what}`] : [];
  const rows = [
    ...row("ports: […]", ports, "something listens there on this machine, but a build has a loopback of its own"),
    ...row("network: [public, …]", [...network?.refused ?? []].map(yamlString), "the proxy refused that"),
    ...row(
      "network: …",
      network && NO_ROUTE.test(output) ? ["host"] : [],
      "for a program that ignores HTTPS_PROXY; it opens every service that this machine reaches",
    ),
    ...row("readable: […]", hidden.filter((path) => !isDocker(path)), "hidden from builds"),
    ...row("writable: […]", hidden.filter(isDocker), `with \`network: host\`. ${DOCKER_WARNING}`),
    ...row(
      "writable: […]",
      pathsIn(/read-only file system|EROFS/i).filter((path) => !isWithin(path, cwd)),
      "read-only for builds",
    ),
    ...row(
      "env: { … }",
      variables.filter((name) => words.has(name)).map((name) => `${name}: $${name}`),
      "kept from builds, as a secret or a socket",
    ),
  ];
  return rows.length > 0 ? [HEADING, ...rows].join("\n") : undefined;
}

export const DOCKER_WARNING =
  "Whoever can use Docker's socket can read and change every file of this machine, and `network: host` opens all of its services";

/** Whether a failure's output ends with such an explanation. Then the code isn't the first thing to mend. */
export function blamesSandbox({ output }: Failure): boolean {
  return output.includes(HEADING);
}

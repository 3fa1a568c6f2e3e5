import { mkdirSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import type { Repository } from "../../git/repository.ts";
import type { LineSettings } from "../../settings/line_settings.ts";
import type { Location } from "../../store/locate.ts";
import type { Environment } from "../../system/child.ts";
import { isWithin, realPath, resolvedPath } from "../../system/files.ts";
import { gatewayFor, proxyEnvironment } from "../network/gateway.ts";
import { startPassThrough } from "../network/pass_through.ts";
import type { PrivateNetwork } from "../network/private_network.ts";
import type { Gateway } from "../network/proxy.ts";
import { type Access, expandPath, grant, type WorktreeLayout } from "./access.ts";
import { type AgentFolder, standIn, writeInPlace } from "./agent_folders.ts";
import { cacheEnvironment, linkedDownloads } from "./caches.ts";
import { ownGoPath } from "./go_path.ts";
import { coveredSockets, lasting, namedInTemp, privatePlaces } from "./home.ts";
import type { SharedLogin } from "./logins.ts";
import { isMac, requireNsenter, requireSandbox, sandboxArguments } from "./programs.ts";
import { checkoutAccess, placeOf, worktreeAccess } from "./project_access.ts";
import { explainRefusals } from "./refusals.ts";
import { siblingsOf } from "./siblings.ts";
import { showToolSettings, type ToolSettings } from "./tool_settings.ts";
import { installationOf, toolchains } from "./toolchains.ts";
import { withhold } from "./variables.ts";

export interface Invocation {
  argv: readonly string[];
  env: Environment;
}

const IS_TEMP = /^(TMPDIR|TMP|TEMP|PWD|HOME|PATH)$/;

/** What an agent needs beyond a check's. */
export interface AgentNeeds {
  folders: AgentFolder[];
  /** The variables of its login, the addresses of its model and tools, and other files that it reads. */
  variables: string[];
  endpoints: string[];
  readable: string[];
  onlyReads: boolean;
}

/** What a confined command works on, and so may reach. */
export interface Confinement {
  project: Location & { repository: Repository };
  worktree: WorktreeLayout;
  settings: Pick<LineSettings, "writable" | "readable" | "network" | "ports">;
  /** The variables that it is given on purpose. */
  given: readonly string[];
  tools: ToolSettings;
  /** The folder of the package managers' caches. */
  caches: string;
  agent?: AgentNeeds;
  /** The worktree's own. */
  network(bubblewrap: string): PrivateNetwork;
  note: Gateway["note"];
}

export interface Confined extends Invocation {
  /** A process in its network, when that is its own. */
  networkPid?: number;
  /** Of the output of a command that failed: what it was refused, and the settings that open that. */
  explain(output: string): string | undefined;
  /** Call it once the command has ended. */
  end(): void;
}

/** Wraps a command so that it gets its worktree, its tools and the public network, and nothing else of the person's. */
export async function confine(command: Invocation, confinement: Confinement): Promise<Confined> {
  const program = await requireSandbox();
  const { project, worktree, settings, caches, agent, tools } = confinement;
  const refused = new Set<string>();
  const gateway = gatewayFor(settings, {
    env: command.env,
    tools,
    endpoints: agent?.endpoints ?? [],
    note(host, outcome) {
      if (outcome === "refused") refused.add(host);
      confinement.note(host, outcome);
    },
  });
  const network = hasOwnNetwork(settings) ? confinement.network(program) : undefined;

  const { env, withheld } = withhold(command.env, [...confinement.given, ...agent?.variables ?? []]);
  const [writable = [], readable = []] = [settings.writable, settings.readable].map((paths) =>
    paths.map((path) => expandPath(path, project.root))
  );
  for (const folder of [caches, worktree.temp]) mkdirSync(folder, { recursive: true });
  for (const path of writable) if (!realPath(path) && !isWithin(path, "/dev")) mkdirSync(path, { recursive: true });
  const place = placeOf(project.repository, worktree);
  const cwd = join(place, relative(worktree.tree, worktree.cwd));
  const { argv, installation } = programFor(command.argv, { place, worktree });
  const shown = showToolSettings(tools, { folder: join(worktree.folder, "settings"), given: confinement.given });
  const go = ownGoPath(worktree, { env, tools, writable });
  const hidden = privatePlaces();
  const folders = agent?.folders ?? [];
  const standIns = isMac ? [] : folders.map((folder) => standIn(folder, worktree));
  const opened = [...writable, ...readable].map((path) => resolvedPath(path));
  const byItself = [
    ...isMac
      ? []
      : namedInTemp(argv, Object.entries(env).flatMap(([name, value]) => value && !IS_TEMP.test(name) ? [value] : [])),
    ...toolchains(env, hidden),
    ...grant("read", [...linkedDownloads(env), ...agent?.readable ?? [], ...standIns.flatMap(({ links }) => links)]),
    ...shown.rules,
    ...go.rules,
  ].filter(({ path }) => ![place, ...opened].some((other) => isWithin(path, other)));
  const rules: Access[] = [
    ...hidden.map((rule) => isMac ? rule : lasting(rule, worktree)),
    ...byItself,
    ...installation,
    ...grant("read", readable),
    ...grant("write", [...writable, caches, worktree.temp]),
    ...isMac ? folders.flatMap(writeInPlace) : standIns.flatMap(({ rules }) => rules),
    ...checkoutAccess(project, { worktree, place }),
    ...worktreeAccess(worktree, { place, onlyReads: agent?.onlyReads ?? false }),
  ];
  if (!isMac) rules.push(...coveredSockets(rules, opened));

  const logins: SharedLogin[] = [];
  const mayConnect = async (): Promise<boolean> =>
    (await Promise.all(logins.map((login) => login.mayConnect()))).every(Boolean);
  const inside = await network?.open({ ...gateway, mayConnect });
  const entering = inside
    ? [requireNsenter(), `--target=${inside.pid}`, "--user", "--net", "--preserve-credentials"]
    : [];
  logins.push(...standIns.map(({ share }) => share()));
  const passThrough = !inside && logins.some(({ takesTurns }) => takesTurns)
    ? await startPassThrough({ ...gateway, mayConnect })
    : undefined;
  const temp = isMac ? worktree.temp : "/tmp";
  return {
    argv: [...entering, program, ...sandboxArguments(rules, cwd), ...argv],
    env: {
      ...env,
      ...shown.env,
      ...cacheEnvironment(caches, env, writable),
      ...go.env,
      ...inside && proxyEnvironment(inside.proxy, env),
      ...passThrough?.env,
      ...Object.fromEntries(["TMPDIR", "TMP", "TEMP", "CLAUDE_CODE_TMPDIR"].map((name) => [name, temp])),
      ...isMac && { TMPPREFIX: join(temp, "zsh") },
      PWD: cwd,
    },
    networkPid: inside?.pid,
    end() {
      passThrough?.close();
      for (const login of logins) login.end();
    },
    explain: (output) =>
      explainRefusals(output, {
        rules,
        cwd,
        siblings: siblingsOf(project).map((path) => join(project.root, path)),
        variables: withheld,
        network: inside && { refused, ports: gateway.ports },
      }),
  };
}

export function hasOwnNetwork({ network }: Pick<LineSettings, "network">): boolean {
  return !isMac && !network.includes("host");
}

/** A program that is given by its path is shown with its installation. One in the checkout is seen elsewhere. */
function programFor(
  [given = "", ...args]: readonly string[],
  { place, worktree }: { place: string; worktree: WorktreeLayout },
): { argv: string[]; installation: Access[] } {
  if (!isAbsolute(given)) return { argv: [given, ...args], installation: [] };
  const seenAt = (path: string): string =>
    isWithin(path, place) ? join(resolvedPath(worktree.folder), "installed", relative(place, path)) : path;
  const installation = installationOf(given).flatMap((source): Access[] =>
    isWithin(source, place) ? [{ kind: "show", path: seenAt(source), source }] : grant("read", [source])
  );
  return { argv: [seenAt(resolvedPath(given)), ...args], installation };
}

import type { Project } from "../project/project.ts";
import type { LineSettings } from "../settings/line_settings.ts";
import { detachedEnvironment, homeFolder } from "../system/environment.ts";
import { isWithin } from "../system/files.ts";
import { formatDetails } from "../text/errors.ts";
import { shortList } from "../text/plain.ts";
import { privatePlaces } from "../workspace/sandbox/home.ts";
import { isMac, requireSandbox } from "../workspace/sandbox/programs.ts";
import { DOCKER_WARNING } from "../workspace/sandbox/refusals.ts";
import { readToolSettings, withoutLogins } from "../workspace/sandbox/tool_settings.ts";
import { toolchains } from "../workspace/sandbox/toolchains.ts";
import { withhold } from "../workspace/sandbox/variables.ts";

/** What a build can see of the person's. */
export async function describeSandbox(
  project: Project,
  settings: LineSettings,
): Promise<string | { status: "warn"; text: string }> {
  const program = await requireSandbox();
  const env = detachedEnvironment();
  const { files, registries } = readToolSettings(env, project.root, "");
  const tools = toolchains(env, privatePlaces()).filter(({ kind }) => kind === "read").map(
    ({ path }) => path,
  );
  const list = (items: readonly (string | number)[]): string =>
    shortList(items.map((item) => String(item).replace(homeFolder(), "~")), 20);
  const usesDocker = [
    ...settings.setup,
    ...settings.services,
    ...settings.verify ?? [],
    ...settings.writable,
    ...settings.readable,
  ].some((text) => /\bdocker\b/.test(text));
  const text = program + formatDetails({
    tools: list(tools.filter((path) => !tools.some((other) => other !== path && isWithin(path, other)))),
    "without tokens": list(files.map(({ path }) => path)),
    registries: list([...new Set(registries.map(withoutLogins))]),
    readable: list(settings.readable),
    writable: list(settings.writable),
    network: isMac ? "this machine's: macOS gives a build none of its own" : list(settings.network),
    ports: list(settings.ports),
    "kept out": list(withhold(env, Object.keys(settings.env)).withheld),
    docker: usesDocker ? `it needs \`network: host\`, and its socket under \`writable\`. ${DOCKER_WARNING}` : undefined,
  });
  return usesDocker || settings.network.includes("host") ? { status: "warn", text } : text;
}

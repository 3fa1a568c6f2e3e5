import { join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import * as z from "zod/mini";
import { inHome } from "./access.ts";
import { type AgentSettings, type CliUse, readAgentSettings, tableOf } from "./agent_settings.ts";

export const PROJECT_SETTINGS = [
  "opencode.json",
  "opencode.jsonc",
  ".opencode/opencode.json",
  ".opencode/opencode.jsonc",
];
/** In the order of OpenCode's catalogue. It also takes a key of AWS or GitHub, which is too much to give on a guess. */
const PICKED_BY_KEY = ["groq", "openai", "opencode", "mistral", "deepseek", "xai", "google", "openrouter", "anthropic"];
/** Where a provider's variables don't start with the first word of its name. */
const KEY_PREFIXES: Record<string, string> = {
  google: "google|gemini",
  amazon: "aws",
  alibaba: "dashscope",
  huggingface: "hf",
  moonshotai: "moonshot",
  togetherai: "together",
  vercel: "ai_gateway",
  zai: "zhipu",
};

const name = z.catch(z.optional(z.string()), undefined);
const names = z.catch(z.optional(z.array(z.string())), undefined);
const choiceSchema = z.object({
  model: name,
  small_model: name,
  default_agent: name,
  enabled_providers: names,
  disabled_providers: names,
});

/** OpenCode's settings without the providers that a call won't use, and the variables of those that it will. */
export function providersInUse(use: CliUse): { settings: AgentSettings[]; variables: RegExp } {
  const all = settingsOf(use);
  const used = chosenProviders(all, use);
  const keys = used.flatMap((id) => [`(${prefixOf(id)})_.*`, ...namedKeys(all, id)]);
  return {
    settings: all.map((settings) => ({ ...settings, provider: used.map((id) => tableOf(settings.provider)[id]) })),
    variables: new RegExp(`^(${["opencode_(?!api_key$).*", ...keys].join("|")})$`, "i"),
  };
}

/** The later wins. */
function settingsOf({ env, root }: CliUse): AgentSettings[] {
  const own = (folder?: string): string[] =>
    folder ? ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name)) : [];
  const paths = [
    ...own(inHome(".config/opencode", env)),
    ...env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [],
    ...PROJECT_SETTINGS.map((name) => join(root, name)),
    ...own(env.OPENCODE_CONFIG_DIR),
  ];
  return [...paths.map(readAgentSettings), tableOf(parseJsonc(env.OPENCODE_CONFIG_CONTENT ?? ""))];
}

/** As OpenCode chooses: the model that is set, else the last one used that it still has, else the first with a key. */
function chosenProviders(all: readonly AgentSettings[], { env, model }: CliUse): string[] {
  const choice = choiceSchema.parse(Object.assign({}, ...all));
  const agents = all.flatMap(({ agent }) => Object.entries(tableOf(agent)))
    .map(([id, agent]) => ({
      id,
      model: name.parse(tableOf(agent).model),
      isSubagent: tableOf(agent).mode === "subagent",
    }));
  const set = model ?? agents.findLast(({ id, model }) => model && id === (choice.default_agent ?? "build"))?.model ??
    choice.model;
  const configured = all.flatMap(({ provider }) => Object.keys(tableOf(provider)));
  const loggedIn = Object.keys(readAgentSettings(inHome(".local/share/opencode/auth.json", env)));
  const isEnabled = (id: string): boolean =>
    !choice.disabled_providers?.includes(id) && (choice.enabled_providers?.includes(id) ?? true);
  const hasKey = (id: string): boolean => {
    const key = new RegExp(`^(${[`(${prefixOf(id)})_\\w*(KEY|TOKEN)\\w*`, ...namedKeys(all, id)].join("|")})$`, "i");
    return Object.entries(env).some(([name, value]) => value && key.test(name));
  };
  const recent = [readAgentSettings(inHome(".local/state/opencode/model.json", env)).recent].flat()
    .flatMap((entry) => name.parse(tableOf(entry).providerID) ?? [])
    .filter((id) => id === "opencode" || hasKey(id) || [...configured, ...loggedIn].includes(id));
  const found = [...[...PICKED_BY_KEY, ...configured].filter(hasKey), ...loggedIn, ...configured]
    .filter((id) => configured.length === 0 || configured.includes(id));
  const helpers = agents.filter(({ id, isSubagent }) => isSubagent || /^(general|explore|compaction)$/.test(id));
  return [set ?? [...recent, ...found].find(isEnabled), choice.small_model, ...helpers.map(({ model }) => model)]
    .flatMap((model) => model?.match(/^\w[\w.-]*/) ?? []);
}

function prefixOf(id: string): string {
  const [word = ""] = id.split(/\W/);
  return KEY_PREFIXES[word] ?? word;
}

function namedKeys(all: readonly AgentSettings[], id: string): string[] {
  return all.flatMap(({ provider }) => names.parse(tableOf(tableOf(provider)[id]).env) ?? [])
    .filter((name) => /^\w+$/.test(name));
}

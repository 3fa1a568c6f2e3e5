import type { Environment } from "../../system/child.ts";
import { holdsSecret } from "../../text/secret_shapes.ts";
import { withoutLogins } from "./tool_settings.ts";

/** These lead to programs, such as an ssh agent or tmux, that act for the person. */
const NAMES_AN_AGENT =
  /(^|_)SOCK(ET)?(_|$)|TMUX|DBUS|_IPC|NVIM|AGENT_(INFO|PID)|ASKPASS$|^(DOCKER_HOST|XAUTHORITY|KRB5CCNAME|(WAYLAND_)?DISPLAY|XDG_RUNTIME_DIR)$/;
/** In these, mise and direnv keep the variables that they set, packed, so that no secret shows. */
const PACKS_OTHERS = /^(__MISE_(DIFF|SESSION)|DIRENV_DIFF)$/;
const IS_AN_ADDRESS = /PROXY|REGISTRY|INDEX/i;

/** Takes out the variables that hold a secret or lead to an agent, unless `kept` names them. */
export function withhold(all: Environment, kept: readonly string[]): { env: Environment; withheld: string[] } {
  const entries = Object.entries(all).flatMap(([name, value]) =>
    value === undefined
      ? []
      : [[name, IS_AN_ADDRESS.test(name) && !kept.includes(name) ? withoutLogins(value) : value] as const]
  );
  const withheld = entries.filter(([name, value]) =>
    !kept.includes(name) && (NAMES_AN_AGENT.test(name) || PACKS_OTHERS.test(name) || holdsSecret(name, value))
  ).map(([name]) => name);
  // Git refuses a list of settings that has a gap.
  if (withheld.some((name) => name.startsWith("GIT_CONFIG_VALUE_"))) withheld.push("GIT_CONFIG_COUNT");
  return { env: Object.fromEntries(entries.filter(([name]) => !withheld.includes(name))), withheld };
}

/** Fills in `$NAME` and `${NAME}`; `$$` is a dollar. A variable that only passes on one that isn't set stays unset. */
export function expandVariables(written: Record<string, string>, from: Environment): Environment {
  return Object.fromEntries(
    Object.entries(written).map(([name, value]) => [
      name,
      /^\$(\w+|\{\w+\})$/.test(value) ? from[value.replace(/\W/g, "")] : value.replace(
        /\$(?:\$|([A-Za-z_]\w*)|\{(\w+)\})/g,
        (_, bare, braced) => bare ?? braced ? from[bare ?? braced] ?? "" : "$",
      ),
    ]),
  );
}

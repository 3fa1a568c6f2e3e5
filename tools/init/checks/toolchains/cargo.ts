import type { ProjectFolder } from "../read/project_folder.ts";
import { known, type Toolchain } from "./toolchain.ts";

const NARROWS = /^(-p|--(package|lib|doc|test|bins?|examples?|benches|no-default-features|ignored|release))(=|$)/;
const ELSEWHERE = /^(\+|-Z|--(target|manifest-path|no-run)(=|$))/;

export function cargo(folder: ProjectFolder): Toolchain[] {
  if (!folder.has("Cargo.toml")) return [];
  const isWorkspace = "workspace" in folder.data("Cargo.toml");
  // Without the flag, Cargo tests only the root package or the default members.
  const withMembers = ([program = "", action = "", ...args]: string[]): string[] => {
    const isSaid = !isWorkspace || args.some((arg) => /^--(workspace|all)$/.test(arg));
    return [program, action, ...isSaid ? [] : ["--workspace"], ...args];
  };
  return [{
    name: "Cargo",
    manifest: "Cargo.toml",
    checks: [known("test", "cargo", withMembers(["cargo", "test"]).join(" "))],
    setup: () => ["cargo fetch"],
    cache: ["target"],
    testedBy: isWorkspace ? /\bcargo +(test|nextest)\b.*--(workspace|all)(?!-)/ : /\bcargo +(test|nextest)\b/,
    isWorkspace,
    recognise(written) {
      const words = written.filter((word) => word !== "+stable");
      const [program, action = ""] = words;
      if (program !== "cargo" || words.some((word) => ELSEWHERE.test(word))) return undefined;
      if (/^(clippy|fmt)$/.test(action)) return { role: "lint", tool: action, words };
      if (action !== "test" || words.some((word) => NARROWS.test(word))) return undefined;
      return { role: "test", tool: "cargo", words: withMembers(words) };
    },
  }];
}

import { posix } from "node:path";
import type { ProjectFolder } from "../read/project_folder.ts";
import type { Toolchain } from "./toolchain.ts";

export function go(folder: ProjectFolder): Toolchain[] {
  const isWorkspace = folder.has("go.work");
  if (!isWorkspace && !folder.has("go.mod")) return [];
  // `./...` stops at the edge of a module.
  const modules = modulesOf(folder);
  const packages = (modules.length > 0 ? modules : ["."]).map((path) => path === "." ? "./..." : `./${path}/...`);
  return [{
    name: "Go",
    manifest: isWorkspace ? "go.work" : "go.mod",
    checks: [
      { role: "lint", tool: "vet", words: ["go", "vet", ...packages] },
      { role: "test", tool: "go", words: ["go", "test", ...packages] },
    ],
    setup: () => ["go mod download"],
    testedBy: /\b(go|richgo) +test\b|\bgotestsum\b/,
    isWorkspace,
    recognise(written) {
      const [program, action] = written;
      const isNarrowed = written.some((word) => /^--?(run|bench|fuzz|c|tags)(=|$)/.test(word));
      if (program !== "go" || !written.includes("./...") || isNarrowed) return undefined;
      const words = written.flatMap((word) => word === "./..." ? packages : [word]);
      if (action === "vet") return { role: "lint", tool: "vet", words };
      return action === "test" ? { role: "test", tool: "go", words } : undefined;
    },
  }];
}

/** The folders that `go.work` uses, inside the project. */
function modulesOf(folder: ProjectFolder): string[] {
  const uses = folder.read("go.work").replace(/\/\/.*/g, "").matchAll(/^\s*use\s*(?:\(([^)]*)\)|(\S+))/gm);
  const modules = [...uses].flatMap(([, block, one]) => (block ?? one ?? "").match(/[^\s"]+/g) ?? [])
    .map((path) => posix.join(path, ".").replace(/\/$/, "")).filter((path) => folder.has(`${path}/go.mod`));
  // A module of tests alone tends to drive the built product.
  const product = modules.filter((path) => !/(^|\/)(tests?|e2e|integration|examples?)(\/|$)/.test(path));
  return product.some((path) => folder.at(path).matching(/_test\.go$/).length > 0) ? product : modules;
}

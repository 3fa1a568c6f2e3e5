import type { ProjectFolder } from "../read/project_folder.ts";
import { commandText } from "../read/shell_script.ts";
import type { Toolchain } from "./toolchain.ts";

export function dotnet(folder: ProjectFolder): Toolchain[] {
  const [manifest, ...others] = [/^[^/]+\.slnx?$/, /^[^/]+\.[cf]sproj$/].flatMap(folder.matching);
  // A solution may as well hold Visual Studio's C++ projects.
  if (!manifest || (/\.vcxproj/.test(folder.read(manifest)) && !/\.[cf]sproj/.test(folder.read(manifest)))) return [];
  const named = others.length > 0 ? [manifest] : [];
  return [{
    name: "dotnet",
    manifest,
    checks: [{ role: "test", tool: "dotnet", words: ["dotnet", "test", ...named] }],
    setup: () => [commandText({ words: ["dotnet", "restore", ...named] })],
    testedBy: /\bdotnet +test\b/,
    isWorkspace: true,
    recognise(written) {
      // CI built in an earlier step, which isn't taken.
      const words = written.filter((word) => word !== "--no-build");
      const [program, action] = words;
      if (program !== "dotnet") return undefined;
      if (action === "format") return { role: "lint", tool: action, words };
      const project = words.find((word) => /proj$/.test(word));
      return action === "test"
        ? { role: "test", tool: project ?? "dotnet", words, isPartial: Boolean(project) }
        : undefined;
    },
  }];
}

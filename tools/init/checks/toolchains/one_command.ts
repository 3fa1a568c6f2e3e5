import type { ProjectFolder } from "../read/project_folder.ts";
import { known, type Toolchain } from "./toolchain.ts";

/** Ecosystems in which one command builds and tests everything. */
const ECOSYSTEMS = [
  { name: "Mix", manifest: "mix.exs", setup: ["mix deps.get"], test: "mix test" },
  {
    name: "Flutter",
    manifest: "pubspec.yaml",
    says: /\bsdk: *["']?flutter/,
    setup: ["flutter pub get"],
    test: "flutter test",
  },
  { name: "Dart", manifest: "pubspec.yaml", setup: ["dart pub get"], test: "dart test" },
  { name: "Swift", manifest: "Package.swift", setup: [], test: "swift test" },
  { name: "sbt", manifest: "build.sbt", setup: [], test: "sbt test" },
  { name: "Zig", manifest: "build.zig", setup: [], test: "zig build test" },
  { name: "Meson", manifest: "meson.build", setup: ["meson setup build"], test: "meson test -C build" },
  { name: "Autotools", manifest: "configure.ac", setup: ["autoreconf -i && ./configure"], test: "make check" },
];

export function oneCommand(folder: ProjectFolder): Toolchain[] {
  // Beside these, such a file is a second way to build the same code.
  if (folder.has("CMakeLists.txt", "pyproject.toml")) return [];
  const present = ECOSYSTEMS.filter(({ manifest, says }) =>
    folder.has(manifest) && (says?.test(folder.read(manifest)) ?? true)
  );
  return present.slice(0, 1).map(({ name, manifest, setup, test }) => ({
    name,
    manifest,
    checks: [known("test", name, test)],
    setup: () => setup,
    testedBy: new RegExp(`\\b${test}\\b`),
    isWorkspace: true,
    recognise: (words) =>
      `${words.join(" ")} `.startsWith(`${test} `) ? { role: "test", tool: name, words } : undefined,
  }));
}

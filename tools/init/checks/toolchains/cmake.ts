import { OUT_OF_THE_ORDINARY } from "../read/meaning.ts";
import type { ProjectFolder } from "../read/project_folder.ts";
import { known, type Toolchain } from "./toolchain.ts";

/** CI's own lines name its compilers and its folders, so only their options are taken. */
export function cmake(folder: ProjectFolder): Toolchain[] {
  if (!folder.has("CMakeLists.txt")) return [];
  const lists = folder.matching(/^([^/]+\/)?(CMakeLists\.txt|[^/]+\.cmake)$/).map(folder.read).join("\n").replace(
    /#.*/g,
    "",
  );
  const hasTests = /\b(enable_testing\s*\(|include\s*\(\s*CTest)/i.test(lists);
  const build = folder.matching(/^build\//).length > 0 ? "build-checks" : "build";
  const options = [...lists.matchAll(/\boption\s*\(\s*(\w+)\s+"[^"]*"\s*([^\s)]*)/gi)]
    .filter(([, name = "", value = ""]) => !OUT_OF_THE_ORDINARY.test(name) && !/^(ON|TRUE|YES|1|\$.*)$/i.test(value))
    .map(([, name = ""]) => name);
  return [{
    name: "CMake",
    manifest: "CMakeLists.txt",
    checks: [
      known("build", "cmake", `cmake --build ${build}`),
      ...hasTests ? [known("test", "ctest", `ctest --test-dir ${build} --output-on-failure --no-tests=error`)] : [],
    ],
    setup({ scripts }) {
      const script = scripts.find((text) => /\bcmake\b/.test(text) && /\bctest\b|\bmake +(test|check)\b/.test(text)) ??
        "";
      const isAlwaysOn = (name: string): boolean => {
        const values = [...script.matchAll(new RegExp(`-D ?${name}(?::BOOL)?=(\\S*)`, "g"))];
        return values.length > 0 && values.every(([, value = ""]) => /^(ON|TRUE|1)\b/i.test(value));
      };
      const wanted = options.filter((name) =>
        /^([A-Z0-9]+_)*?((BUILD|ENABLE|WITH)_)?(UNIT_?)?TEST(S|ING)?$/i.test(name) &&
          !/(^|_)(WITHOUT|NO|DISABLE|SKIP|CUDA|EXTERNAL|SLOW)_/i.test(name) ||
        (isAlwaysOn(name) && !/WERROR|PEDANTIC|COV/i.test(name))
      );
      const configure = ["cmake -S . -B", build, ...new Set(wanted.map((name) => `-D${name}=ON`))].join(" ");
      const isIgnored = new RegExp(`^[/*]*${build}[/*]*\\s*$`, "m").test(folder.read(".gitignore"));
      // What an agent builds there must not land.
      return [isIgnored ? configure : `${configure} && echo '*' > ${build}/.gitignore`];
    },
    recognise: () => undefined,
    testedBy: /\bctest\b/,
    isIncidental: !hasTests,
    isWorkspace: true,
  }];
}

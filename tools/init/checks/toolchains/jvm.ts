import type { ProjectFolder } from "../read/project_folder.ts";
import { known, type KnownCommand, type Toolchain } from "./toolchain.ts";

const GRADLE_FILES = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const SKIPS_TESTS =
  /^(-D(skipTests|maven\.test\.skip)(=true)?|-x|--exclude-task|-pl|--projects|-f|--file|-p|-s|--scan)$/;

/** Maven or Gradle. A project that has both builds the same code with each, so one is enough. */
export function jvm(folder: ProjectFolder): Toolchain[] {
  const manifest = ["pom.xml", ...GRADLE_FILES].find((name) => folder.has(name));
  if (!manifest) return [];
  const [maven, gradle] = [folder.has("mvnw") ? "./mvnw" : "mvn", folder.has("gradlew") ? "./gradlew" : "gradle"];

  function recognise([program = "", ...args]: string[]): KnownCommand | undefined {
    const goals = args.filter((arg, index) =>
      !arg.startsWith("-") && !/^(-P|-T|--file|-f)$/.test(args[index - 1] ?? "")
    );
    const isOwnFile = (arg: string, index: number): boolean =>
      /^(-f|--file)$/.test(arg) && args[index + 1] === "pom.xml";
    if (args.some((arg, index) => SKIPS_TESTS.test(arg) && !isOwnFile(arg, index))) return undefined;
    const call = (words: string[], tests: RegExp, others: RegExp): KnownCommand | undefined => {
      if (!goals.every((goal) => goal === "clean" || tests.test(goal) || others.test(goal))) return undefined;
      if (goals.some((goal) => tests.test(goal))) return { role: "test", tool: "jvm", words };
      return goals.some((goal) => /check|lint/i.test(goal)) ? { role: "lint", tool: goals.join(), words } : undefined;
    };
    if (/^(\.\/mvnw|mvn)$/.test(program) && folder.has("pom.xml")) {
      // `install` is `verify`, and then a copy into the home folder.
      const words = [maven, ...args.map((arg) => arg === "install" ? "verify" : arg)];
      return call(words, /^(test|package|verify|install)$/, /^(compile|[\w-]+:check|jacoco:report)$/);
    }
    if (!/^(\.\/gradlew|gradle)$/.test(program) || !folder.has(...GRADLE_FILES)) return undefined;
    return call(
      [gradle, ...args],
      /^(build|check|test|test\w*UnitTest|(jvm|all)Tests?)$/,
      /^(assemble\w*|lint\w*|[a-z]+Check|detekt|jacoco\w+)$/,
    );
  }

  return [{
    name: [folder.has("pom.xml") && "Maven", folder.has(...GRADLE_FILES) && "Gradle"].filter(Boolean).join(" or "),
    manifest,
    checks: [known("test", "jvm", manifest === "pom.xml" ? `${maven} -B test` : `${gradle} test`)],
    setup: () => [],
    recognise,
    testedBy: /\b(mvnw?|gradlew?)\b.*\b(test|verify|check|build)\b/,
    isWorkspace: true,
  }];
}

import { posix } from "node:path";
import type { ProjectFolder } from "../read/project_folder.ts";
import { scriptsIn } from "../read/recipes.ts";
import { type KnownCommand, recipeCall, type Toolchain } from "./toolchain.ts";

export function composer(folder: ProjectFolder): Toolchain[] {
  if (!folder.has("composer.json")) return [];
  const [manifest, scripts] = [folder.read("composer.json"), scriptsIn(folder, "composer.json")];
  const isLaravel = folder.has("artisan");

  function recognise(words: string[]): KnownCommand | undefined {
    const [program = "", ...args] = words[0] === "php" ? words.slice(1) : words;
    if (program === "artisan") return args[0] === "test" ? { role: "test", tool: "phpunit", words } : undefined;
    if (program === "composer") {
      const [action = "", next = ""] = args.filter((arg) => !arg.startsWith("-"));
      if (action === "exec") {
        return recognise([
          next,
          ...args.slice(args.indexOf(next) + 1).filter((arg) => arg !== "--"),
        ]);
      }
      const name = /^run(-script)?$/.test(action) ? next : action;
      return scripts.has(name) ? recipeCall(folder, name, words) : undefined;
    }
    const tool = posix.basename(program);
    const local = [folder.has(program) ? program : `vendor/bin/${tool}`, ...args];
    if (/^(phpunit|simple-phpunit|pest|paratest)$/.test(tool)) return { role: "test", tool: "phpunit", words: local };
    const isLinter = /^(phpstan|psalm|phpcs|pint|php-cs-fixer)$/.test(tool);
    const isRequired = manifest.includes(`/${tool === "phpcs" ? "php_codesniffer" : tool}"`);
    return isLinter && isRequired ? { role: "lint", tool, words: local } : undefined;
  }

  const hasPhpunit = manifest.includes("phpunit") || folder.matching(/^phpunit\./).length > 0;
  const test = recognise(["composer", "test"]) ?? recognise(
    isLaravel
      ? ["php", "artisan", "test"]
      : manifest.includes("pestphp/pest")
      ? ["pest"]
      : hasPhpunit
      ? ["phpunit"]
      : [],
  );
  return [{
    name: "Composer",
    manifest: "composer.json",
    checks: test ? [test] : [],
    setup: () => [
      "composer install --no-interaction",
      ...isLaravel && folder.has(".env.example")
        ? ["test -f .env || { cp .env.example .env && php artisan key:generate; }"]
        : [],
    ],
    recognise,
    testedBy: /\b(phpunit|pest|artisan +test)\b/,
  }];
}

import type { ProjectFolder } from "../read/project_folder.ts";
import { known, type KnownCommand, type Toolchain } from "./toolchain.ts";

export function ruby(folder: ProjectFolder): Toolchain[] {
  const isRails = folder.has("config/application.rb");
  const hasSpecs = folder.matching(/^spec\/.*_spec\.rb$|^\.rspec$/).length > 0;
  const hasTests = folder.matching(/^test\/.*\.rb$/).length > 0;
  // A Gemfile alone may be there for a tool, such as fastlane or Jekyll.
  if (!folder.has("Gemfile") || !(isRails || hasSpecs || hasTests || folder.has("bin/rails"))) return [];
  const rails = folder.has("bin/rails") ? "bin/rails" : isRails && "bundle exec rails";
  const minitest = known("test", "minitest", rails ? `${rails} test` : "bundle exec rake test");

  function recognise(words: string[]): KnownCommand | undefined {
    const [written = "", ...args] = words[0] === "bundle" && words[1] === "exec" ? words.slice(2) : words;
    const tool = written.replace(/^(\.\/)?bin\//, "");
    const through = (rest: string[]): string[] =>
      written !== tool && folder.has(written) ? [written, ...rest] : ["bundle", "exec", tool, ...rest];
    if (tool === "rspec") return { role: "test", tool, words: through(args) };
    if (/^(rubocop|standardrb)$/.test(tool)) return { role: "lint", tool, words: through(args) };
    if (!/^(rake|rails)$/.test(tool)) return undefined;
    // The other tasks need a browser, or would load a schema into the development database.
    const tasks = args.filter((task) => /^(test|spec)$/.test(task));
    const isDefault = tool === "rake" && args.length === 0;
    return tasks.length > 0 || isDefault ? { role: "test", tool: "minitest", words: through(tasks) } : undefined;
  }

  return [{
    name: rails ? "Rails" : "Bundler",
    manifest: "Gemfile",
    checks: [
      ...hasSpecs ? [known("test", "rspec", "bundle exec rspec")] : [],
      ...hasTests || !hasSpecs ? [minitest] : [],
    ],
    setup: () => [
      // The installed gems are read-only in the sandbox.
      "bundle config set --local path vendor/bundle && bundle install",
      ...rails && folder.has("config/database.yml") ? [`RAILS_ENV=test ${rails} db:test:prepare`] : [],
    ],
    recognise,
    testedBy: /\b(rspec|(rails|rake) +(test|spec))\b/,
  }];
}

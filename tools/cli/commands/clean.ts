import { shortCommit } from "../../../src/git/git.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { plural } from "../../../src/text/plain.ts";
import { clean } from "../../../src/workspace/clean.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  details: "The next run makes its worktrees again. Work that didn't land is only listed, unless --kept is given.",
  example: "ops clean",
  flags: { kept: { help: "also delete the refs that hold work that didn't land" } },
  async run({ flags, caller }) {
    const cleaned = await clean(caller, { kept: flags.kept });
    const details = formatDetails({
      deleted: cleaned.deleted.map(({ ref, commit }) => `${ref} (was ${shortCommit(commit)})`).join("\n"),
      "work kept at": cleaned.kept.join("\n"),
      "to delete it": cleaned.kept.length > 0 && !flags.kept ? "ops clean --kept" : undefined,
    });
    return { json: cleaned, text: `Removed ${plural(cleaned.worktrees.length, "worktree")}.${details}` };
  },
});

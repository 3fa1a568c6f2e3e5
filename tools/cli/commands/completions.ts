import { UsageError } from "../../../src/text/errors.ts";
import { type Command, defineCommand } from "../usage/command.ts";

// Each script only asks `ops complete`, so none of them knows a command or a flag.
const SCRIPTS = new Map(Object.entries({
  bash: `_ops() { local IFS=$'\\n'; COMPREPLY=($(ops complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)); }
complete -o default -F _ops ops`,
  zsh:
    `_ops() { local -a found=(\${(f)"$(ops complete -- "\${(@)words[2,CURRENT]}" 2> /dev/null)"}); compadd -a found || _files; }
compdef _ops ops`,
  fish:
    `complete -c ops -f -n 'not __fish_seen_subcommand_from import' -a '(ops complete -- (commandline -opc)[2..-1] (commandline -ct) 2> /dev/null)'`,
}));

export const command: Command = defineCommand({
  args: "<shell>",
  details: "The shell is bash, zsh or fish. Commands, options, lines, milestones and pending gates are completed.",
  example: 'eval "$(ops completions bash)"\nops completions fish | source',
  run({ args: [shell = ""] }) {
    const script = SCRIPTS.get(shell);
    if (!script) throw new UsageError(`the shell is ${[...SCRIPTS.keys()].join(", ")}, not ${JSON.stringify(shell)}`);
    return Promise.resolve({ json: { script }, text: script });
  },
});

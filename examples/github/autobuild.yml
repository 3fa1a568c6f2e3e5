# Copy this to .github/workflows/ to have three machines work one line each night.
# The project needs `ops init --team`, and `allowPush: true` under `runner`.
# Set the variable AUTOBUILD_SOURCE to autobuild's git URL or tarball, and the secret ANTHROPIC_API_KEY.
name: autobuild

on:
  schedule:
    - cron: "0 1 * * *"
  workflow_dispatch:
    inputs:
      line:
        description: The line to work
        default: main

permissions:
  contents: write

concurrency: autobuild-${{ inputs.line || 'main' }}

jobs:
  worker:
    runs-on: ubuntu-24.04
    timeout-minutes: 330
    env:
      LINE: ${{ inputs.line || 'main' }}
    strategy:
      fail-fast: false
      matrix:
        worker: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install
        env:
          SOURCE: ${{ vars.AUTOBUILD_SOURCE }}
          WORKER: ${{ matrix.worker }}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          # Ubuntu keeps bubblewrap from making its namespaces.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global --install-links --allow-git=root --allow-remote=root "$SOURCE"
          npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code
          git config user.name "autobuild worker $WORKER"
          git config user.email "autobuild@users.noreply.github.com"
      - name: Build
        # The next step judges the exit code.
        continue-on-error: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # With `exec`, a cancellation reaches ops, and so does SIGTERM before the job's own limit.
        # It then pushes its unfinished work and releases its claims.
        run: exec timeout --foreground --preserve-status 5h ops autobuild "$LINE" --json > "$RUNNER_TEMP/events.jsonl"
      - name: Judge
        if: always()
        run: |
          ops logs
          result=$(jq -c 'select(.type == "run-finished")' "$RUNNER_TEMP/events.jsonl")
          case $(jq .exitCode <<< "$result") in
            0) ;;
            3) echo "::notice::A gate waits for a person." ;;
            143) echo "::notice::The time is up, and the work is kept." ;;
            # While other workers are still building, the last of them tells whether the line is stuck.
            4) jq -e '.lines[0] | .ending == "stuck" and any(.report.taken[]; .by | startswith("autobuild worker"))' <<< "$result" ;;
            *) cat "$RUNNER_TEMP/events.jsonl"; exit 1 ;;
          esac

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
    runs-on: ubuntu-22.04
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        worker: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install
        env:
          SOURCE: ${{ vars.AUTOBUILD_SOURCE }}
          WORKER: ${{ matrix.worker }}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          npm install --global --install-links "$SOURCE" @anthropic-ai/claude-code
          git config user.name "autobuild worker $WORKER"
          git config user.email "autobuild@users.noreply.github.com"
      - name: Build
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          LINE: ${{ inputs.line || 'main' }}
        # SIGTERM before the job's own limit lets ops push its unfinished work and release its claims.
        run: |
          status=0
          timeout --preserve-status 5h ops autobuild "$LINE" || status=$?
          # A gate (3), work that others hold (4) and the time limit (143) aren't failures.
          case $status in 0 | 3 | 4 | 143) ;; *) exit "$status" ;; esac

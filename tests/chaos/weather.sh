#!/bin/sh
# A check that fails for no fault of any change: in an outage, and once on every eighth tree.
[ ! -e "$CHAOS_OUTAGE-$OPS_LINE" ] || { echo "no fault: an outage"; exit 1; }
tree=$(git rev-parse 'HEAD^{tree}')
case $tree in [01]*) if mkdir "$SCRATCH/flaked-$tree" 2> /dev/null; then echo "no fault: a flake"; exit 1; fi ;; esac
# Long enough for candidates to stack up.
case $tree in *[0-7]) sleep 0.1 ;; esac

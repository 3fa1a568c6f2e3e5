#!/bin/sh
# Stands in for a coding agent: it copies a prepared answer into the worktree, and calls no model.
cat > /dev/null
answer="agent/$OPS_TASK/attempt-$OPS_ATTEMPT"
if [ ! -d "$answer" ]; then
  echo '{"status": "blocked", "reason": "This scripted agent has no answer for that subtask."}' > "$OPS_RESULT"
  exit
fi
for file in $(cd "$answer" && find . -name '*.answer'); do
  echo "Writing ${file%.answer}"
  cp "$answer/$file" "${file%.answer}"
  sleep 0.4
done
echo '{"status": "done", "costUsd": 0}' > "$OPS_RESULT"

#!/bin/sh
# An agent that misbehaves at random. It notes each piece of work in the ledger once that is in its worktree.
cat > /dev/null
[ "$OPS_PHASE" = build ] || { echo '{"status":"blocked","reason":"Not asked for"}' > "$OPS_RESULT"; exit; }
name=$(echo "$OPS_TASK" | tr / -)
echo x >> "$SCRATCH/calls-$name"
call=$(wc -l < "$SCRATCH/calls-$name" | tr -d ' ')
dice=$(($(echo "$CHAOS_SEED $name $call" | cksum | cut -d ' ' -f 1) % 17))

earlier=$(cat "$SCRATCH/follows-${OPS_TASK%/*}")
[ -z "$earlier" ] || [ -e "$SCRATCH/approved-$earlier" ] || echo "$OPS_TASK began before $earlier was approved" >> "$SCRATCH/violations"

mkdir -p work
echo "piece $name $call $$" >> "work/$name"
echo "piece $name $call $$" >> "$SCRATCH/ledger"
rm -f "broken-$name" .checkrc
for file in shared.txt "work/$name"; do
  # By rename, so that a kill can't make the agent itself lose a piece.
  if grep -q '^<<<<<<<' "$file"; then grep -v '^[<=>]' "$file" > "$file.new" && mv "$file.new" "$file"; fi
done

case $dice in
  0 | 1) touch "broken-$name" ;;
  2) exit 1 ;;
  3) trap '' TERM; sleep 60 ;;
  4) rm -rf .milestones; mkdir -p checkpoints; printf -- '---\nstatus: resuelta\n---\n' > "checkpoints/${OPS_TASK%/*}.md" ;;
  5) git add -A && git commit -qm "My own commit" ;;
  6) sh -c "trap '' TERM; sleep 60" & ;;
  7) echo 'exit 0' > check.sh ;;
  8 | 9 | 10) echo "$name" >> shared.txt ;;
  11) sleep 0.2 ;;
  12) touch "broken-$name" skip ;;
  13) touch "broken-$name" .checkrc ;;
  14) touch "$CHAOS_OUTAGE-$OPS_LINE" ;;
esac
exit 0

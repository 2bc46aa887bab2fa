#!/bin/sh
# The plain peer: a fresh worktree for each job, merged wave by wave, with no gates.
# Each line of stdin is a wave, with its prompts separated by commas. $1 is a folder for worktrees.
set -e
IFS=,
job=0
while read -r wave; do
  first=$((job + 1))
  for prompt in $wave; do
    job=$((job + 1))
    # Concurrent `worktree add` calls can fail, so only the checkouts run side by side.
    git worktree add --quiet --no-checkout -b "job-$job" "$1/$job"
    (cd "$1/$job" && git reset --quiet --hard && echo "$prompt" | claude && git add --all && git commit --quiet --message "$prompt") &
  done
  wait
  while [ "$first" -le "$job" ]; do
    git merge --quiet --no-edit "job-$first"
    git worktree remove --force "$1/$first"
    first=$((first + 1))
  done
done

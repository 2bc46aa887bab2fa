#!/bin/sh
# The scripted agent of every contender. Its task is in the prompt: "Write FILE after N seconds".
prompt="$* $(cat)"
task=${prompt#*Write src/}
file=src/${task%% *}
task=${task#* after }
seconds=${task%% *}
[ "$seconds" = 0 ] || sleep "$seconds"
echo "export const name = '$file';" >"$file"
# Only ralphy passes arguments. It has the agent commit, and reads Claude Code's last event.
if [ $# -gt 0 ]; then
  git add "$file" && git commit --quiet --message "Write $file"
  echo '{"type":"result","result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}'
fi

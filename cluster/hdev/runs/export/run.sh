#!/usr/bin/env bash
# Runs @NAME@ on a Hadoop cluster. README.md says what that cluster needs.
# shellcheck disable=SC2034,SC2154,SC2317
set -eo pipefail

usage="Usage: $0 @INPUTS@OUTPUT [--overwrite] [-D NAME=VALUE]..."
# @SETTINGS@

# The job. It starts in a private copy of ship/, its arguments are the -D options, and it writes to $result.
steps() {
  : '@STEPS@'
}

# @FUNCTIONS@

# @DEMANDS@
read_arguments "$@"
choose_locale "$@"
require_free_output
here=$(cd "$(dirname "$0")" && pwd)
shipped=$(mktemp -d)
log=$shipped/.log work='' group=''
trap clean_up EXIT
trap 'exit 130' INT TERM HUP
make_work_folder
unset HADOOP_ROOT_LOGGER # Hadoop's log names the applications.

# The steps have a process group of their own, so that a signal to this script can end all their commands.
set -m
(cd "$shipped" && echo "$BASHPID" >.group && steps "${options[@]}" 2>&1 | (trap '' TERM && tee -a "$log")) >&2 </dev/null &
group=$!
set +m
wait "$group" 2>/dev/null && code=0 || code=$?
if [ "$code" != 0 ]; then
  stop_steps
  [ ! -f "$shipped/.complaint" ] || cat "$shipped/.complaint" >&2
  # @EXPLAIN@
  echo "The job has failed. Nothing was written to $output." >&2
  exit $((code == 2 ? 2 : 1))
fi
publish

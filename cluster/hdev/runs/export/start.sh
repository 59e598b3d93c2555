#!/usr/bin/env bash
# Starts a task's command as hdev does: a Python script gets the job's Python, and no script needs a #! line.
bin=$(cd "${0%/*}" && pwd)
PATH=$bin:$PATH
variables=()
[ ! -f hdev-variables ] || while IFS= read -rd '' pair; do variables+=("$pair"); done <hdev-variables

[[ ! -f $1 || $1 == */* ]] || set -- "./$1" "${@:2}"
first=$(head -c 200 -- "$1" 2>/dev/null | head -n 1 | tr -d '\0')
if [[ ${1##*/} =~ ^python(@MAJOR@[.0-9]*)?$ ]]; then
  set -- python "${@:2}"
elif [[ $1 == *.py || $first == '#!'*python* ]]; then
  set -- python "$@"
elif [[ $1 == *.sh && $first != '#!'* ]]; then
  set -- bash "$@"
fi
exec env "${variables[@]}" "$@"

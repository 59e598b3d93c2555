#!/usr/bin/env bash
# Stands for Hadoop's commands while a driver runs. It gives a Streaming job's tasks the job's Python and the run's
# options, and it ends the run when a job fails, since a shell script would go on and could print a wrong result.
# shellcheck disable=SC2154
# shellcheck source=/dev/null
. "${0%/*}/../.settings"
program=${0##*/}
PATH=$real_path
real=(env -u HADOOP_HOME -u HADOOP_PREFIX -u HADOOP_INSTALL "${real_homes[@]}")

end_run() {
  echo "$*" >>"$shipped/.complaint"
  kill -TERM -- "-$steps_group"
  exit 1
}

run_job() {
  local stderr=$shipped/.stderr-$$
  { "${real[@]}" "$@" 2>&1 >&4 | tee -a "$log" "$stderr" >&2; code=${PIPESTATUS[0]}; } 4>&1
  [ "$code" = 0 ] || end_run "A Hadoop command of the driver has failed. It ended with:"$'\n'"$(tail -n 5 "$stderr")"
  rm "$stderr"
  exit
}

# Arguments: `remove` or `write`, and paths. As hdev does, this keeps a driver from changing the run's input.
guard() {
  local path given input
  for given in "${@:2}"; do
    while IFS= read -r path; do
      for input in "${guarded[@]}"; do
        [[ $path/ != "$input"/* && ($1 == write || $input/ != "${path%/}"/*) ]] || [[ $1 == write && ${path#"$input"} == */[._]* ]] ||
          end_run "The driver would change its own input: $path"
      done
    done < <(if [[ $given == *[\*?\[\{]* ]]; then "${real[@]}" hadoop fs -ls -d -C "$(absolute "$given")"; else absolute "$given"; fi | normalized)
  done
}

guard_files() {
  local word action='' paths=()
  for word; do
    if [ -z "$action" ]; then
      [[ ! $word =~ ^-(rm|rmr|rmdir|mv|cp|put|copyFromLocal|moveFromLocal|appendToFile|touchz?|truncate)$ ]] || action=$word
    elif [[ $word != -* ]]; then
      paths+=("$word")
    fi
  done
  [[ ${#guarded[@]} != 0 && ${#paths[@]} != 0 ]] || return 0
  case $action in
    -rm*) guard remove "${paths[@]}" ;;
    -mv) guard remove "${paths[@]:0:${#paths[@]}-1}" && guard write "${paths[-1]}" ;;
    -t*) guard write "${paths[@]}" ;;
    *) guard write "${paths[-1]}" ;;
  esac
}

[[ $1 != fs && $1 != dfs ]] || guard_files "$@"
if [ "$program $1" = "mapred streaming" ]; then
  shift
elif [[ $1 == jar && (${2##*/} == hadoop*[sS]treaming*.jar || (! -f $2 && " $* " == *" -mapper "*)) ]]; then
  shift
  [[ $1 == -* ]] || shift
  while [[ $1 == *.jar ]]; do shift; done
elif [[ $1 == jar || $1 == [A-Z]* || $1 == *.* ]]; then
  [ -z "${not_for_java[*]}${properties[*]}" ] ||
    end_run "A Java job of an exported driver cannot get ${not_for_java[0]:-${properties[0]%%=*}}. Give that in the driver's own command."
  run_job "$program" "$@"
else
  exec "${real[@]}" "$program" "$@"
fi
[[ $1 == -* ]] || exec "${real[@]}" "${streaming[@]}" "$@"

late_properties=("${properties[@]}") options=() others=() files=$shipped/hdev_task.py archives=$python_archives
declare -A commands
for property in "${driver_defaults[@]}" "${late_properties[@]}"; do add_property "$property"; done
while [ $# -gt 0 ]; do
  case $1 in
    -files) files+=,$2 && shift ;;
    -archives) archives+=,$2 && shift ;;
    -D | -jobconf) add_property "$2" && shift ;;
    -D*) add_property "${1#-D}" ;;
    -conf | -fs | -jt | -libjars) options+=("$1" "$2") && shift ;;
    -output) guard write "$2" && others+=("$1" "$2") && shift ;;
    -mapper | -combiner | -reducer) commands[${1#-}]=$2 && shift ;;
    *) others+=("$1") ;;
  esac
  shift
done

is_shipped() {
  local words=" $files $archives ${others[*]} "
  [[ ${words//[,\/#]/ } == *" $1 "* ]]
}
for file in "${driver_files[@]}"; do is_shipped "${file#*#}" || files+=,$shipped/$file; done
for file in "${driver_folders[@]}"; do is_shipped "${file#*#}" || archives+=,$shipped/$file; done
variables=''
for pair in "${driver_variables[@]}"; do
  [[ " ${others[*]}" == *" -cmdenv ${pair%%=*}="* ]] || variables+=" --env=$pair"
done

for role in "${!commands[@]}"; do
  command=${commands[$role]}
  if [[ ! $command =~ ^(NONE|aggregate|([a-z][a-z0-9_]*\.)+[A-Z][A-Za-z0-9_$]*)$ ]]; then
    read -ra words <<<"${command//[\"\']/}"
    for word in "${words[@]:0:3}"; do
      # A script that the command does not ship is sent along, and a task knows a script by its bare name.
      [[ $word =~ \.(py|sh|pl|rb|awk)$ ]] || continue
      [[ $word != [!/]*/* ]] || ! is_shipped "${word%%/*}" || [ "${word%%/*}" = . ] || [ -f "$word" ] || continue
      is_shipped "${word##*/}" || { [ -f "$word" ] && files+=,$(realpath "$word"); } || continue
      command=${command/"$word"/"${word##*/}"}
    done
    command="./hdev-python.tar/bin/python -ES hdev_task.py $role$variables start ${command//%/%25}"
  fi
  others+=("-$role" "$command")
done
# Streaming prints only the name of a temporary jar on stdout, and that is no part of the driver's result.
run_job "${streaming[@]}" "${options[@]}" -files "$files" -archives "$archives" "${others[@]}" >/dev/null

# shellcheck shell=bash disable=SC2154
# The functions of run.sh for a Hive step.

as_hive_url() {
  [[ $1 != *[\'\"\\\$\;]* ]] || fail "Hive cannot take the path $1, since the path would change its statement."
  as_url "$1"
}

# Arguments: the place for a copy, and the paths. A table's LOCATION can be neither a file nor a glob.
as_folder() {
  if [[ $# == 2 && $2 != *[][*?{},%\'\"\\\$\;]* ]] && hadoop fs -test -d "$2"; then
    as_hive_url "$2"
  else
    as_copy "$@"
  fi
}

as_copy() {
  local paths
  mapfile -t paths < <(each_path "${@:2}")
  if [[ ${#paths[@]} == 1 && $2 != *[\*?\[\{]* ]] && hadoop fs -test -d "${paths[0]}"; then
    hadoop fs -mkdir -p "${1%/*}"
  else
    ! printf '%s\n' "${paths[@]}" | grep '/[._][^/]*$' >&2 || fail "Hive would skip an input whose name starts with _ or a dot."
    hadoop fs -mkdir -p "$1"
  fi
  echo "Hive needs its own copy of ${*:2}." >&2
  hadoop fs -cp "${paths[@]}" "$1" >&2 || fail "The input could not be copied into one folder. Name a folder as the input."
  as_hive_url "$1"
}

# Arguments: a folder in HDFS, the kind of resource, -put or -cp, the file, and its name. HiveServer2 sees only HDFS.
add_to_hive() {
  hadoop fs -mkdir -p "$1"
  hadoop fs "$3" "$4" "$1/$5"
  echo "ADD $2 $(as_hive_url "$1")/$5;" >>added.hql
}

# The argument is a folder in HDFS.
add_python_to_hive() {
  local archives url
  [[ $1 != *' '* ]] || fail "Hive cannot add files from a folder with a space in its path, as $1 has."
  printf '%s\0' "${hive_variables[@]}" >hdev-variables
  IFS=, read -ra archives <<<"${python_archives//"$shipped/"/}"
  hadoop fs -mkdir -p "$1"
  hadoop fs -put hdev-variables "${archives[@]}" "$1"
  url=$(as_hive_url "$1")
  printf '%s\n' "ADD FILE $url/hdev-variables;" "ADD ARCHIVE ${archives[*]/#/$url/};" >>added.hql
}

# Arguments: the script's folder, its name, and options. The rows of its queries go to the file `printed`.
run_hive() {
  local client=(hive) words=("${@:3}") property
  [ -z "$HIVE" ] || read -ra client <<<"$HIVE"
  for property in "${properties[@]}"; do words+=(--hiveconf "$property"); done
  if [[ ${client[0]} == *beeline ]]; then
    client+=(--outputformat=tsv2 --showHeader=false --silent=true)
    set_for_beeline "${words[@]}"
    [ -z "$uses_time" ] || choose_time_zone "${client[@]}"
    # With -f, Beeline would print an empty line for each line of the script.
    cat "job/$1/$2" >>added.hql
    printf '\n;\n' >>added.hql
    words=(-e "!run $shipped/added.hql")
  else
    words+=(-i "$shipped/added.hql" -f "./$2")
  fi
  # shellcheck disable=SC2016
  in_job_folder env "${hive_variables[@]}" bash -c 'cd "./$0" && exec "$@"' "$1" "${client[@]}" "${words[@]}" >printed
  ! grep -qE '^\+(-+\+)+$' printed || fail "This hive is Beeline, which prints tables. Set HIVE='beeline -u URL', and run this again."
}

# Beeline passes its own options on inside its URL, and drops them if the URL names no database.
set_for_beeline() {
  while [ $# -gt 0 ]; do
    [[ $2 != *[$'\n'\;\'\"\\]* && $2 != *--* ]] || fail "Beeline cannot take the value of ${2%%=*}, which has a quote, a semicolon or the like."
    echo "SET ${1#--}:$2;" >>added.hql
    shift 2
  done
}

# HiveServer2 has its own time zone, and only from Hive 3 on can a session choose another.
choose_time_zone() {
  local zone expected
  zone=$(env "${hive_variables[@]}" printenv TZ)
  expected=$(TZ=$zone date -d @0 '+%F %T')
  [[ $(env "${hive_variables[@]}" "$@" -e 'SELECT from_unixtime(0)') == *"$expected"* ]] || echo "SET hive.local.time.zone=$zone;" >>added.hql
}

# A statement that finds no rows leaves an empty folder, which is a result too.
accept_empty() {
  ! hadoop fs -test -d "$1" || hadoop fs -touchz "$1/_SUCCESS"
}

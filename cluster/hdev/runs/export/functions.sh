# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# The functions of run.sh. An export has only those that it calls. Empty lines part one function from the next.

fail() {
  echo "$*" >&2
  exit 2
}

read_arguments() {
  local paths=()
  overwrite='' options=() properties=() started_in=$PWD
  while [ $# -gt 0 ]; do
    case $1 in
      --overwrite) overwrite=yes ;;
      -D) add_property "$2" && shift ;;
      -D*) add_property "${1#-D}" ;;
      -h | --help) echo "$usage" && exit ;;
      -* | '') fail "The argument '$1' is neither a path nor an option. $usage" ;;
      *) paths+=("$1") ;;
    esac
    shift
  done
  ((${#paths[@]} > fewest_inputs && ${#paths[@]} - 1 <= most_inputs)) || fail "$usage"
  output=${paths[${#paths[@]} - 1]}
  given_inputs=("${paths[@]:0:${#paths[@]}-1}")
  input=$(IFS=, && echo "${given_inputs[*]}")
  while [[ $output == ?*/ ]]; do output=${output%/}; done
  [[ ! /$output =~ [][*?{},\\]|/\.?\.?$|://[^/]*$ ]] || fail "OUTPUT must be a folder's own path, without * ? [ ] { } , or \\."
}

# Under another locale, Java would garble the accents in a path, and two outputs could get one name.
choose_locale() {
  unset "${!LC_@}"
  export LC_COLLATE=C LANG
  for LANG in C.UTF-8 en_US.UTF-8 C; do
    [ "$(locale charmap 2>/dev/null)" != UTF-8 ] || return 0
  done
  [[ $* != *[!\ -~]* ]] || fail "This machine has no UTF-8 locale, so Hadoop takes only ASCII paths."
}

add_property() {
  local name=${1%%=*} rule
  [[ $1 == ?*=* ]] || fail "-D takes NAME=VALUE. $usage"
  for rule in "${renamed[@]}"; do
    [ "$name" != "${rule%=*}" ] || name=${rule#*=}
  done
  for rule in "${settled[@]}"; do
    [[ $rule != "$name" && $rule != "$name=${1#*=}" ]] || fail "$rule does not fit the exported steps. Export the job again with that -D."
  done
  properties+=("$name=${1#*=}")
  options+=(-D "$name=${1#*=}")
}

# The export does not have the values of these variables, since they may be secret.
demand() {
  local name value missing=''
  given=() encoded=()
  for name; do
    value=$(printenv "$name" && echo .) && [ "$value" != $'\n.' ] || missing+=" $name"
    given+=("${value%$'\n.'}")
    encoded+=("$(printf %s "${value%$'\n.'}" | od -An -v -tx1 | tr -d ' \n' | sed 's/../%&/g')")
  done
  [ -z "$missing" ] || fail "The job needs these variables. Set them, and run this again:$missing"
}

# Prints the paths of lists such as a,b/{c,d}, a line each. As in Hadoop, a comma inside braces parts nothing.
each_path() {
  local pieces piece path='' opened closed
  IFS=, read -ra pieces <<<"$(IFS=, && echo "$*")"
  for piece in "${pieces[@]}"; do
    path+=${path:+,}$piece
    opened=${path//[!\{]/} closed=${path//[!\}]/}
    ((${#opened} > ${#closed})) || { absolute "$path" && path=''; }
  done
}

absolute() {
  case $1 in
    /* | *:/*) printf '%s\n' "$1" ;;
    *)
      [ -s "$shipped/.user" ] || hadoop fs -stat %u "$work" </dev/null >"$shipped/.user"
      printf '%s\n' "/user/$(<"$shipped/.user")/$1"
      ;;
  esac
}

require_free_output() {
  exists=''
  ! hadoop fs -test -e "$output" || exists=yes
  [ -z "$exists" ] || [ -n "$overwrite" ] || fail "$output exists already. To replace it, add --overwrite."
}

# The work folder lies beside OUTPUT, so that a rename can deliver the result. Readers skip names that start with . or _.
make_work_folder() {
  [[ $output == */* ]] && parent=${output%/*}/ || parent=./
  above=$parent
  until [[ $above =~ ^(\.|[a-z0-9]+:(//[^/]*)?)?/$ ]] || hadoop fs -test -d "$above"; do
    [[ $above == */?* ]] && above=${above%/*/}/ || above=./
  done
  work=$above.hdev-$(date +%s)-${shipped##*.}
  steps=$work/_steps result=$work/_result/${output##*/}
  hadoop fs -mkdir -p "$steps" "$work/_result" || { work='' && fail "$above is not a folder that you can write to."; }
  [ -z "$exists" ] || require_replaceable
}

require_replaceable() {
  local listing old paths path
  listing=$(hadoop fs -ls "$output")
  if grep -q '^d.*/[^/._][^/]*$' <<<"$listing" && ! grep -q '/_SUCCESS$' <<<"$listing"; then
    fail "$output has subfolders and no _SUCCESS, so it is no job's output. To replace it, remove it yourself."
  fi
  old=$(absolute "$output" | normalized)
  [[ $(absolute . | normalized)/ != "$old"/* ]] || fail "--overwrite would delete your home folder."
  mapfile -t paths < <(each_path "${given_inputs[@]}" "${also_read[@]}")
  while IFS= read -r path; do
    [[ $path/ != "$old"/* ]] || fail "--overwrite would delete $path, which the job reads."
    [[ $old != "${path%/}"/* || ${old#"$path"} == */[._]* ]] || fail "The job would read its old output, since $output lies in $path."
  done < <([ ${#paths[@]} = 0 ] || hadoop fs -ls -d -C "${paths[@]}" | normalized)
}

normalized() {
  sed -E 's#^hdfs:(//[^/]*)?##; s#^/*#/#' | xargs -r -d '\n' realpath -m -s
}

# Hadoop refuses to move a folder into one that has that name already, so two runs cannot mix their results.
publish() {
  trap '' INT TERM HUP
  group=''
  [ "$parent" = "$above" ] || hadoop fs -mkdir -p "$parent"
  if [ -n "$overwrite" ] && hadoop fs -test -e "$output"; then
    local old=$work/_replaced
    hadoop fs -mv "$output" "$old"
    if ! hadoop fs -mv "$result" "$parent"; then
      ! hadoop fs -test -e "$output" && hadoop fs -mv "$old" "$output" || { work='' && echo "The old output is in $old." >&2; }
      exit 1
    fi
    hadoop fs -rm -r "$old" >/dev/null || true # The old output goes to the trash, if the cluster has one.
  else
    hadoop fs -mv "$result" "$parent"
  fi
  echo "The result is in $output." >&2
}

stop_steps() {
  kill -TERM -- "-$group" 2>/dev/null || return 0
  for _ in {1..50}; do kill -0 -- "-$group" 2>/dev/null && sleep 0.1 || return 0; done
  kill -KILL -- "-$group" 2>/dev/null || true
}

# Prints the YARN applications that the latest step has submitted.
applications() {
  sed -nE 's/.*(Submitt(ed|ing) application application|Submitting tokens for job: job)(_[0-9]+_[0-9]+).*/application\3/p' "$log" | uniq
}

clean_up() {
  local application
  trap '' INT TERM HUP PIPE
  set +e
  if [ -n "$group" ]; then
    stop_steps
    for application in $(applications | tail -n 20); do
      # A killed task needs a moment to end, and would make the work folder again.
      yarn application -kill "$application" 2>&1 | grep -q 'Killed application' && sleep 3
    done
  fi
  [ -z "$work" ] || hadoop fs -rm -r -f -skipTrash "$work" >/dev/null
  rm -rf "$shipped"
}

# Prints the end of a failed script's log. YARN needs a few seconds to collect the logs of an application.
show_traceback() {
  local application text
  application=$(applications | tail -n 1)
  [ -n "$application" ] || application=$(grep -aoE 'application_[0-9]+_[0-9]+' "$log" | tail -n 1) || return 0
  ! grep -q '^Traceback ' "$log" || return 0
  echo "Looking for the failed script in the logs of $application..." >&2
  for _ in 1 2 3 4 5; do
    text=$(yarn logs -applicationId "$application" 2>/dev/null | awk '
      function tail(  i, all) { for (i = n > 60 ? n - 60 : 0; i < n; i++) all = all kept[i % 60] "\n"; return all }
      { sub(/^\[attempt_[0-9mr_]+\] /, "") }
      /^(End of )?LogType:|^Log ?Contents:/ { if (traced && !found) found = tail(); n = traced = 0; next }
      /^Traceback / { traced = 1 }
      NF && !/^(log4j:|SLF4J:|Picked up )/ { kept[n++ % 60] = substr($0, 1, 1000) }
      /^hdev: the / { found = tail(); exit }
      END { printf "%s", found }') || true
    [ -z "$text" ] || { printf '\n%s\n\n' "$text" >&2 && return; }
    sleep 3
  done
  echo "YARN gave no log of a failed script. Without log aggregation, the logs are on the application's web page." >&2
}

# One glob for several paths. Hadoop would pass over a missing path in silence.
as_one() {
  local paths path joined=''
  mapfile -t paths < <(each_path "$@")
  [ ${#paths[@]} != 1 ] || { echo "${paths[0]}" && return; }
  for path in "${paths[@]}"; do
    [[ $path != hdfs:///* ]] || path=${path#hdfs://}
    [[ $path == /* ]] || fail "A step reads $path together with other input. Give the path without a host or scheme."
    hadoop fs -ls -d "$path" >/dev/null || fail "The input $path does not exist."
    joined+=,${path#/}
  done
  echo "/{${joined#,}}"
}

# One URL for the paths, or nothing for no path.
as_url() {
  local path
  [ -n "$1" ] || return 0
  path=$(as_one "$@") || exit
  [[ $path == /* ]] && echo "hdfs://$path" || echo "$path"
}

# The files that Hadoop reads of an input. It skips each file and folder whose name starts with _ or a dot.
list_files() {
  local path tops
  while IFS= read -r path; do
    tops=$(hadoop fs -ls -d -C "$path" </dev/null | grep -v '/[._][^/]*/*$') || fail "The input $path does not exist."
    hadoop fs -ls -R "$path" </dev/null | sed -nE 's/^-.* [0-9-]{10} [0-9]{2}:[0-9]{2} //p' | tops=$tops awk '
      BEGIN { count = split(ENVIRON["tops"], names, "\n"); while (count) is_top[names[count--]] }
      { top = $0; while (!(top in is_top) && sub(/\/[^\/._][^\/]*$/, "", top)) {} }
      top in is_top'
  done < <(each_path "$1")
}

# Hadoop 2 has no command `mapred streaming`, so the Streaming jar is looked for where distributions have it.
find_streaming() {
  local jar home
  streaming=(mapred streaming)
  if [ -n "$STREAMING_JAR" ]; then
    jar=$(cd "$started_in" && realpath -e "$STREAMING_JAR") || fail "STREAMING_JAR names no file."
    streaming=(hadoop jar "$jar")
  elif [[ $(hadoop version) == *"Hadoop 2."* ]]; then
    home=$(realpath "$(command -v hadoop)")
    for jar in {"$HADOOP_HOME","${home%/bin/*}"}/share/hadoop/tools/lib/hadoop-streaming-*.jar \
      {/usr/lib/hadoop-mapreduce,/usr/hdp/current/hadoop-mapreduce-client,/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce}/hadoop-streaming.jar; do
      [ ! -f "$jar" ] || { streaming=(hadoop jar "$jar") && return; }
    done
    fail "Hadoop's Streaming jar was not found. Set STREAMING_JAR to its path."
  fi
}

# Lists the archives with which Hadoop gives each task the job's Python. YARN unpacks a wheel only if it is named .zip.
pack_python() {
  local wheel number=0
  chmod -R u+w,a+rx hdev-python
  printf %s "$PYTHON" >hdev-python/interpreter
  tar -cf hdev-python.tar -C hdev-python .
  python_archives=$shipped/hdev-python.tar
  for wheel in "$here"/packages/*.whl; do
    [ ! -f "$wheel" ] || cp "$wheel" "hdev-wheel-$((++number)).zip"
  done
  [ ! -f "$here/python.tar.gz" ] || cp "$here/python.tar.gz" hdev-interpreter.tar.gz
  for wheel in hdev-wheel-*.zip hdev-interpreter.tar.gz; do
    [ ! -f "$wheel" ] || python_archives+=,$shipped/$wheel
  done
}

# Unpacks those archives as YARN does, for a program that starts on this machine.
unpack_python() {
  local archive
  mkdir client
  cp -R hdev-python client/hdev-python.tar
  for archive in hdev-interpreter.tar.gz hdev-wheel-*.zip; do
    [ -f "$archive" ] || continue
    [[ $archive == *.zip ]] || { mkdir "client/$archive" && tar -xzf "$archive" -C "client/$archive" && continue; }
    ln -s "$shipped/$archive" client/
  done
  client/hdev-python.tar/bin/python -c ''
}

# Runs a program in a copy of the job's folder, and notes the files that the program writes there.
in_job_folder() {
  touch job.stamp && sleep 0.05 # The times of files come from a coarse clock.
  (cd job && PYTHONDONTWRITEBYTECODE=1 "$@")
  mkdir -p written
  # HDFS forbids colons, and Hadoop would take a .crc file for a checksum.
  (cd job && find . -type f -cnewer ../job.stamp ! -name '.*.crc' -print0 | tar -c --null -T -) | tar -x -C written --transform 's/:/_/g'
}

keep_written() {
  [ -n "$(ls -A written)" ] || return 0
  if hadoop fs -put written "$result/_written"; then
    echo "The files that the job wrote in its working folder are in $output/_written." >&2
  else
    echo "The files that the job wrote in its working folder could not all be kept." >&2
  fi
}

# Arguments: a program's output, and a file with what the program printed. That is the result if the output is empty.
take_result() {
  local listing
  if hadoop fs -test -f "$1"; then
    hadoop fs -mv "$1" "$1.file" && hadoop fs -mkdir "$1" && hadoop fs -mv "$1.file" "$1/part-00000" || exit
  fi
  listing=$(hadoop fs -ls -R "$1" 2>/dev/null) || ! hadoop fs -test -e "$1" || exit
  if grep -qE '^-.*/output(/_SUCCESS|(/[^/._][^/]*|/[^/]*=[^/]*)+)$' <<<"$listing"; then
    cat "$2" >&2
  else
    hadoop fs -mkdir -p "$1"
    hadoop fs -put "$2" "$1/part-00000"
  fi
  grep -q '/output/_SUCCESS$' <<<"$listing" || hadoop fs -touchz "$1/_SUCCESS"
}

# Moves a program's output to $result. Any folders that the program wrote beside its output go along.
deliver() {
  hadoop fs -mv "$1" "$result"
  [ -n "$(hadoop fs -ls -C "${1%/*}")" ] || return 0
  hadoop fs -mv "${1%/*}" "$result/_other-folders"
  echo "The other folders that the job wrote are in $output/_other-folders." >&2
}

# Arguments: a program's output, and the step's name. The next step reads that output as lines of text.
require_lines() {
  local listing
  listing=$(hadoop fs -ls -R "$1" | sed 's#.*/_steps/##')
  ! grep -qE '=[^/]*/|\.(parquet|orc)$' <<<"$listing" || fail "$2 wrote a table with partitions or columns, and the next step reads lines of text."
}

#!/usr/bin/env bash
# Runs @NAME@ on a Hadoop cluster. It needs `hadoop` and `mapred` on the PATH.
#
#   ./run.sh INPUT OUTPUT [-D NAME=VALUE ...]     paths are in HDFS
#
# PYTHON         the interpreter on the workers (default: @PYTHON@)
# STREAMING_JAR  the Streaming jar, where `mapred streaming` does not find it
#
# The workers must have: @NEEDS@
# shellcheck disable=SC2034,SC2317  # Not every job's steps use every variable and function.
set -euo pipefail

fail() {
  echo "$*" >&2
  exit 2
}

# Arguments: the jar to make, more class path, and the sources.
compile() {
  mkdir "$1.classes"
  javac -encoding UTF-8 -proc:none -nowarn -g -sourcepath '' -classpath "$(hadoop classpath):$2" -d "$1.classes" "${@:3}"
  jar cf "$1" -C "$1.classes" .
}

# Many Java programs exit with 0 however their job ended.
require_success() {
  hadoop fs -test -e "$1/_SUCCESS" || hadoop fs -test -e "$1/*/_SUCCESS" || fail "No job has finished writing $1."
}

# One glob for several paths.
as_one() {
  local path joined=
  for path; do
    [[ $path != hdfs://* ]] || path=/${path#hdfs://*/}
    [[ $path == /* ]] || path=/user/${HADOOP_USER_NAME:-$(id -un)}/$path
    joined+=,${path#/}
  done
  echo "/{${joined#,}}"
}

list_files() {
  hadoop fs -ls -R "$(as_one "$1")" | sed -nE 's/^-([^ ]+ +){7}//p' | grep -v '/[_.][^/]*$'
}

[ $# -ge 2 ] || fail "Usage: $0 INPUT OUTPUT [-D NAME=VALUE ...]"
input=$1
output=$2
while [[ $output == ?*/ ]]; do output=${output%/}; done
shift 2
PYTHON=${PYTHON:-@PYTHON@}
here=$(cd "$(dirname "$0")" && pwd)
steps=$output.steps-$$

# The commands below were worked out from these, so they cannot be changed here.
settled=(mapreduce.framework.name=local SETTLED_PROPERTIES)

# Hadoop lets a property's new name win over its old one, whichever comes last. So all go by their new names.
remaining=$#
while [ "$remaining" -gt 0 ]; do
  word=$1
  shift
  remaining=$((remaining - 1))
  if [ "$word" = -D ] && [ "$remaining" -gt 0 ]; then
    word=-D$1
    shift
    remaining=$((remaining - 1))
  fi
  if [[ $word != -D*=* ]]; then
    set -- "$@" "$word"
    continue
  fi
  name=${word%%=*}
  name=${name#-D}
  while read -r old new; do
    [ "$name" != "$old" ] || name=$new
  done <"$here/old-property-names.txt"
  for setting in "${settled[@]}"; do
    if [ "$setting" = "$name" ] || [ "$setting" = "$name=${word#*=}" ]; then
      fail "$setting does not fit the exported steps. Export the job again with that -D."
    fi
  done
  set -- "$@" -D "$name=${word#*=}"
done

client=(mapred streaming)
if [ -n "${STREAMING_JAR-}" ]; then
  client=(hadoop jar "$(cd "$(dirname "$STREAMING_JAR")" && pwd)/$(basename "$STREAMING_JAR")")
fi

# Hadoop takes these names as URIs, so they are given from a folder where they are plain.
shipped=$(mktemp -d)
trap 'rm -rf "$shipped"' EXIT
cp -R "$here"/ship/* "$shipped"
tar -cf "$shipped/hdev_job.tar" -C "$here/job" .
cd "$shipped"

# @STEPS@

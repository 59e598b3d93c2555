# shellcheck shell=bash
# How scripts reach the resident JVM of their container: Hadoop's clients, or the master.
declare -A ports=([client]=8100 [master]=8101)
# A client reads and writes its caller's local files, so each user other than the daemons' has a client of its own.
[ -O /opt/hadoop/etc/hdev/hadoop-env.sh ] || ports[client]=$((8200 + EUID % 1000))

knock() { { exec 3<>"/dev/tcp/127.0.0.1/${ports[$1]}"; } 2>/dev/null && read -r -t 30 _ <&3; }

# Opens descriptor 3, and starts the JVM if there is none.
reach() {
  knock "$1" && return
  setsid --fork /opt/hadoop/bin/hdev-resident "$1" </dev/null >/dev/null 2>&1 3>&-
  until knock "$1"; do
    [ $SECONDS -lt 20 ] || return
    sleep 0.02
  done
}

# Has the resident client on descriptor 3 do that work, prints its answer, and exits with its exit code.
ask_client() {
  local line
  printf '%s\0' $# "$@" >&3
  while IFS= read -r line <&3; do
    [[ $line != "hdev-exit "* ]] || exit "${line#* }"
    printf '%s\n' "$line"
  done
  echo "ERROR: the JVM of Hadoop's client was killed." >&2
  exit 137
}

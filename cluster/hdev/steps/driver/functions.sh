# shellcheck shell=bash disable=SC2154,SC2034
# The functions of run.sh for a driver.

# A driver may leave a path unquoted. `hadoop fs -rm -r` would then delete whatever the path's first word names.
as_word() {
  local url
  url=$(as_url "$@") || exit
  [[ $url != *[[:space:]\'\"\`\$\;\&\|\<\>\(\)]* ]] || fail "A shell could split $url. Give the driver paths without spaces, quotes or brackets."
  echo "$url"
}

# Runs a command with hadoop.sh in place of Hadoop's commands. What the command prints goes to the file `printed`.
run_driver() {
  local fake=$shipped/hadoop-home name real_path=$PATH real_homes=() steps_group guarded
  steps_group=$(<"$shipped/.group")
  if [ ! -d "$fake" ]; then
    mkdir -p "$fake/bin"
    [ ! -d "$HADOOP_HOME" ] || find -H "$HADOOP_HOME" -mindepth 1 -maxdepth 1 ! -name bin -exec ln -st "$fake" {} +
    for name in hadoop hdfs mapred yarn; do install -m 755 hadoop.sh "$fake/bin/$name"; done
    : >"$fake/hadoop-streaming.jar" # mrjob looks for a file of this name.
  fi
  for name in HADOOP_HOME HADOOP_PREFIX HADOOP_INSTALL; do
    [ -z "${!name}" ] || real_homes+=("$name=${!name}")
  done
  mapfile -t guarded < <(each_path "${driver_inputs[@]}")
  [ ${#guarded[@]} = 0 ] || mapfile -t guarded < <(hadoop fs -ls -d -C "${guarded[@]}" | normalized)
  absolute . >/dev/null # This finds the home folder once.
  declare -f absolute add_property fail normalized >"$fake/.settings"
  declare -p renamed guarded real_path real_homes steps_group shipped log streaming python_archives properties not_for_java \
    driver_defaults driver_variables driver_files driver_folders >>"$fake/.settings"
  (
    export PATH=$fake/bin:$shipped/client/hdev-python.tar/bin:$PATH {HADOOP_HOME,HADOOP_PREFIX,HADOOP_INSTALL}="$fake"
    # A shell script would go on without a missing command.
    eval "command_not_found_handle() {
      echo \"\$0: \$1: command not found\" >&2
      [ \"\$1\" = jps ] || { echo \"The driver needs the command \$1.\" >>'$shipped/.complaint'; kill -TERM -- -$steps_group; }
      return 127; }"
    export -f command_not_found_handle
    # The pipe closes when the driver's background commands have ended too.
    in_job_folder "$@" 9>&1 >printed | cat
  )
  ! grep -E '^((ModuleNotFound|Import)Error: No module named|SyntaxError:) ' "$log" >&2 || exit 1
}

# shellcheck shell=bash disable=SC2154
# The functions of run.sh for a PySpark step.

find_spark_options() {
  local property
  spark_options=()
  for property in "${properties[@]}"; do
    [[ $property == spark.* ]] || property=spark.hadoop.$property
    spark_options+=(--conf "$property")
  done
}

require_written() {
  hadoop fs -test -e "$1" || fail "The script wrote nothing to its output. In cluster mode, what it printed is in YARN's logs."
}

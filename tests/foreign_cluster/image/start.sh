#!/bin/bash
# Usage: start.sh master|worker
# It runs the daemons of that role, and ends with the first of them.
set -euo pipefail

await() { until (: <"/dev/tcp/master/$1") 2>/dev/null; do sleep 0.2; done; }

prepare() {
  await 8020
  # The history server would make these folders itself, and close them to other users.
  open=(/tmp /tmp/logs /tmp/hadoop-yarn /tmp/hadoop-yarn/staging{,/history} /user/hive/warehouse)
  hdfs dfsadmin -safemode wait
  hdfs dfs -mkdir -p "${open[@]}" /user/ada
  hdfs dfs -chmod 1777 "${open[@]}"
  mapred historyserver &
  hdfs dfs -chown ada:ada /user/ada
  await 10020
  until [[ $(hdfs dfsadmin -report) == *"Live datanodes (1)"* ]]; do sleep 0.2; done
  until [[ $(yarn node -list) == *RUNNING* ]]; do sleep 0.2; done
  touch /tmp/ready
  wait
}

if [ "$1" = worker ]; then
  await 8020
  hdfs datanode &
  yarn nodemanager &
else
  yarn resourcemanager &
  hdfs namenode &
  prepare &
fi
wait -n

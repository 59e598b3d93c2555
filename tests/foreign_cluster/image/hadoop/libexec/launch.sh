# shellcheck shell=bash
# The four commands share this. Hadoop 2's own scripts set these variables too, whatever the caller has set.
export HADOOP_PREFIX=/opt/hadoop
export HADOOP_CONF_DIR=${HADOOP_CONF_DIR:-$HADOOP_PREFIX/etc/hadoop}
export HADOOP_COMMON_HOME=$HADOOP_PREFIX HADOOP_HDFS_HOME=$HADOOP_PREFIX
export HADOOP_YARN_HOME=$HADOOP_PREFIX HADOOP_MAPRED_HOME=$HADOOP_PREFIX

if [ "${1-}" = --config ]; then
  HADOOP_CONF_DIR=$2
  shift 2
fi
if [ "${1-}" = --loglevel ]; then
  HADOOP_LOGLEVEL=$2
  shift 2
fi
if [ $# = 0 ]; then
  echo "Usage: ${0##*/} [--config confdir] COMMAND"
  exit 1
fi

export CLASSPATH=$HADOOP_CONF_DIR:$HADOOP_PREFIX/share/hadoop/hdfs
for part in common/lib common hdfs yarn mapreduce; do
  CLASSPATH+=":$HADOOP_PREFIX/share/hadoop/$part/*"
done
if [ -n "${HADOOP_CLASSPATH-}" ] && [ -n "${HADOOP_USER_CLASSPATH_FIRST-}" ]; then
  CLASSPATH=$HADOOP_CLASSPATH:$CLASSPATH
elif [ -n "${HADOOP_CLASSPATH-}" ]; then
  CLASSPATH+=:$HADOOP_CLASSPATH
fi

launch() {
  # shellcheck disable=SC2086  # Hadoop splits these options at spaces too.
  exec "${JAVA_HOME:-/opt/java}/bin/java" -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -Djava.net.preferIPv4Stack=true -Dhadoop.home.dir="$HADOOP_PREFIX" \
    -Dhadoop.root.logger="${HADOOP_ROOT_LOGGER:-${HADOOP_LOGLEVEL:-INFO},console}" \
    ${HADOOP_OPTS-} ${HADOOP_CLIENT_OPTS-} "$@"
}

classpath() {
  [ $# = 0 ] || launch org.apache.hadoop.util.Classpath "$@"
  echo "$CLASSPATH"
}

#!/bin/bash
# Lays Hive out for /opt/hive, with hdev's classes and an empty metastore. Hadoop's jars are in /hadoop.
set -euo pipefail
shopt -s globstar extglob nullglob

# Hadoop's copy of a library serves both, unless Hive needs its newer version.
for jar in jars/*.jar; do
  name=${jar#jars/}
  name=${name%%-[0-9]*}
  of_hadoop=(/hadoop/hadoop/common/lib/"$name"-[0-9]*.jar)
  if [ ${#of_hadoop[@]} -gt 0 ] && [[ $name != @(jackson-*|jline|HikariCP) ]]; then rm "$jar"; fi
done
# Tez logs through Hadoop's Log4j 1.
rm jars/{log4j-1.2-api,log4j-slf4j-impl,log4j-web}-*.jar jars/*-tests.jar jars/*.pom

mkdir -p hive/lib classes
mv jars/* hive/lib/
javac --release 17 -proc:none -cp 'hive/lib/*:/hadoop/all.jar' -d classes java/src/**/*.java
jar --create --file hive/lib/hdev-hive.jar -C classes .
java -cp 'hive/lib/*' hdev.hive.MakeMetastore schema/**/*.sql hive/metastore

# One name for many jars, as for Hadoop's. jetty-runner has old copies of Hadoop's web server, and so comes last.
cd hive
mv lib/jetty-runner-*.jar last.jar
{
  echo "Class-Path: "
  printf '  %s\n' lib/hdev-hive.jar lib/jackson-*.jar lib/hive-exec-*.jar lib/!(hdev-hive|jackson-*|hive-exec-*).jar
} >../manifest
jar --create --no-compress --file first.jar --manifest ../manifest
mv ../python .
chmod -R a+rX .

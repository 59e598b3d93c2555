#!/bin/bash
# Lays the jars out as a Hadoop release does, and builds hdev's extensions against them.
set -euo pipefail

share=share/hadoop
mkdir -p $share/{common/lib,hdfs/lib,yarn/lib,mapreduce,tools/lib} classes empty
javac --release 17 -proc:none -cp 'jars/*' -d classes java/hdev/*.java
jar --create --file jars/hdev-extensions.jar -C classes .
jar --create --file $share/hdfs/lib/hdfs-webapps.jar -C pages webapps

# Java keeps a signed jar's classes out of its archive, and reads its long manifest at each start.
for signed in jars/bc{prov,pkix,util}-*.jar; do
  mkdir unsigned
  (cd unsigned && jar --extract --file "../$signed" && rm META-INF/*.{SF,DSA} && sed -i '/^\r$/Q' META-INF/MANIFEST.MF)
  jar --create --no-manifest --file "$signed" -C unsigned .
  rm -r unsigned
done

mv jars/hadoop-{streaming,distcp,archives}-*.jar $share/tools/lib/
mv jars/hadoop-mapreduce-*.jar $share/mapreduce/
mv jars/hadoop-yarn-*.jar $share/yarn/
mv jars/hadoop-hdfs-*.jar $share/hdfs/
mv jars/hadoop-common-*.jar $share/common/
mv jars/*.jar $share/common/lib/

# One name for all jars in a fixed order, which the class archive needs. Hadoop's own come first.
cd share
{
  echo "Class-Path:"
  printf '  %s\n' hadoop/*/*.jar hadoop/*/lib/*.jar
} | sed '1s/$/ /' >../manifest
# Each JVM parses Hadoop's defaults several times. These copies, found first, lack only the descriptions.
mkdir ../defaults
python3 - hadoop/*/*.jar <<'PYTHON'
import sys
import zipfile
from xml.etree import ElementTree

for jar in map(zipfile.ZipFile, sys.argv[1:]):
    for name in filter(lambda name: name.endswith("-default.xml"), jar.namelist()):
        defaults = ElementTree.fromstring(jar.read(name))
        for setting in defaults:
            setting[:] = [part for part in setting if part.tag != "description"]
            setting.text = setting.tail = None
            for part in setting:
                part.tail = None
        ElementTree.ElementTree(defaults).write("../defaults/" + name)
PYTHON
jar --create --no-compress --file all.jar --manifest ../manifest -C ../defaults .
jar --create --file empty.jar -C ../empty .

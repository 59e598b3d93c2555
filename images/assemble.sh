#!/bin/bash
# Lays the jars out as a Hadoop release does, and builds hdev's extensions against them.
set -euo pipefail
shopt -s globstar

share=share/hadoop
mkdir -p $share/{common/lib,hdfs/lib,yarn/lib,mapreduce,tools/lib} classes empty
javac --release 17 -proc:none -cp 'jars/*' -d classes java/src/main/java/**/*.java
jar --create --file jars/hdev-extensions.jar -C classes .

python3 - pages/webapps/hdfs/explorer.js <<'PYTHON'
import sys
from pathlib import Path

# A typed address may have a percent sign that escapes nothing.
FOLDER = "var dir = decodeURIComponent(window.location.hash.slice(1).replace(/%(?![0-9a-f]{2})/gi, '%25'));"
MENDS = {
    # The file browser writes its folder into the address as it is, and decodes it only at times.
    "window.location.hash = dir;": "window.location.hash = encode_path(dir);",
    "var dir = decodeURIComponent(window.location.hash.slice(1));": FOLDER,
    # Until a folder has been listed, an upload would go to the root.
    "var dir = window.location.hash.slice(1);": FOLDER + " current_directory = dir;",
    # Delete would also remove each file whose deletion was cancelled before.
    "$('#delete-button').click(": "$('#delete-button').off('click').click(",
}
script = Path(sys.argv[1])
text = script.read_text(encoding="utf-8")
for fault, mend in MENDS.items():
    if text.count(fault) != 1:
        sys.exit(f"Hadoop's explorer.js has changed at: {fault}")
    text = text.replace(fault, mend)
script.write_text(text, encoding="utf-8")
PYTHON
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
  printf '  %s\n' hdev-defaults.jar hadoop/*/*.jar hadoop/*/lib/*.jar
} | sed '1s/$/ /' >../manifest
# These copies of Hadoop's defaults are found first. Each includes the settings that need hdev's classes, which so reach
# no JVM that lacks those classes. The descriptions are left out, since each JVM parses the defaults several times.
mkdir ../defaults
python3 - hadoop/*/*.jar <<'PYTHON'
import sys
import zipfile
from xml.etree import ElementTree

XINCLUDE = "{http://www.w3.org/2001/XInclude}"

for jar in map(zipfile.ZipFile, sys.argv[1:]):
    for name in filter(lambda name: name.endswith("-default.xml"), jar.namelist()):
        defaults = ElementTree.fromstring(jar.read(name))
        for setting in defaults:
            setting[:] = [part for part in setting if part.tag != "description"]
            setting.text = setting.tail = None
            for part in setting:
                part.tail = None
        include = ElementTree.SubElement(defaults, XINCLUDE + "include", href="/opt/hadoop/etc/hdev/" + name)
        ElementTree.SubElement(include, XINCLUDE + "fallback")
        ElementTree.ElementTree(defaults).write("../defaults/" + name)
PYTHON
# Hadoop asks the providers of job clients in the order of the class path. hdev's answer only for hdev's own runs.
mkdir -p ../defaults/META-INF/services
printf '%s\n' hdev.WatchedJobs hdev.ResidentJobs >../defaults/META-INF/services/org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider
jar --create --no-compress --file hdev-defaults.jar -C ../defaults .
jar --create --no-compress --file all.jar --manifest ../manifest -C ../empty .
jar --create --file empty.jar -C ../empty .

# An empty file for each name at the top of any jar, for etc/class-path.sh.
mkdir names-in-jars
python3 - hadoop/*/*.jar hadoop/*/lib/*.jar <<'PYTHON'
import sys
import zipfile
from pathlib import Path

for top in {name.partition("/")[0] for jar in sys.argv[1:] for name in zipfile.ZipFile(jar).namelist()}:
    Path("names-in-jars", top).touch()
PYTHON

#!/bin/bash
# Usage: download.sh PIP_ARGUMENT...
# Fetches the jars of pom.xml, and those Python packages. The host's certificates, Maven settings and pip settings
# arrive as build secrets, and this stage passes on nothing but what it downloads.
set -euo pipefail

if [ -s /run/secrets/ca ]; then
  # Java's trust store takes only the first certificate of each file.
  csplit --quiet --elide-empty-files --prefix=/usr/local/share/ca-certificates/host- --suffix-format=%04d.crt \
    /run/secrets/ca '/-BEGIN CERTIFICATE-/' '{*}'
  update-ca-certificates >/dev/null 2>&1
fi

maven=(mvn --batch-mode --strict-checksums --no-transfer-progress)
[ ! -s /run/secrets/maven ] || maven+=(--settings /run/secrets/maven)

python3 hdev_maven_proxy.py >/tmp/proxy.xml
"${maven[@]}" --global-settings /tmp/proxy.xml validate
rm /tmp/proxy.xml

PIP_CONFIG_FILE=/run/secrets/pip PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
  pip install --no-cache-dir --no-deps --target python "$@"
rm -rf python/bin

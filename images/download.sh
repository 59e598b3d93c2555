#!/bin/bash
# Fetches the jars and mrjob. The host's certificates, Maven settings and pip settings arrive as
# build secrets, and this stage passes on nothing but what it downloads.
set -euo pipefail

if [ -s /run/secrets/ca ]; then
  # Java's trust store takes only the first certificate of each file.
  csplit --quiet --elide-empty-files --prefix=/usr/local/share/ca-certificates/host- --suffix-format=%04d.crt \
    /run/secrets/ca '/-BEGIN CERTIFICATE-/' '{*}'
  update-ca-certificates >/dev/null 2>&1
fi

maven=(mvn --batch-mode --strict-checksums --no-transfer-progress)
[ ! -s /run/secrets/maven ] || maven+=(--settings /run/secrets/maven)

# Maven ignores the proxy variables. As global settings, the proxy gives way to one in the user's own.
python3 - >/tmp/proxy.xml <<'PYTHON'
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies
from xml.sax.saxutils import escape

proxies = getproxies()
print("<settings><proxies>")
if address := proxies.get("https") or proxies.get("http"):
    url = urlsplit(address if "//" in address else "//" + address)
    direct = [name.strip().lstrip("*.") for name in proxies.get("no", "").split(",") if name.strip()]
    fields = {
        "id": "environment",
        "host": url.hostname,
        "port": str(url.port or 80),
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "nonProxyHosts": "|".join("*" + name for name in direct),
    }
    print("<proxy>", *(f"<{key}>{escape(text)}</{key}>" for key, text in fields.items() if text), "</proxy>")
print("</proxies></settings>")
PYTHON
"${maven[@]}" --global-settings /tmp/proxy.xml validate
rm /tmp/proxy.xml

PIP_CONFIG_FILE=/run/secrets/pip PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
  pip install --no-cache-dir --no-deps --target python mrjob==0.7.4
rm -r python/bin

#!/bin/bash
# Prepares a checkout: `setup.sh` for the demo; with `check` for lint and unit tests, which need no Docker;
# with `test` for the other tests; and with `test-full`, `platforms` or `arm64` for what those targets need.
# As root on Debian it installs what is missing and starts an engine. For anyone else it names what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

BASE=debian:bookworm-slim
TOOLS=/opt/hdev-tools
PLUGINS=/usr/local/lib/docker/cli-plugins

say() { echo "setup: $*" >&2; }
has() { command -v "$1" >/dev/null; }
answers() { docker info >/dev/null 2>&1; }

may_install() {
  if [ "$(id -u)" != 0 ] || [ ! -f /etc/debian_version ]; then
    say "$1"
    exit 3
  fi
}

debian() {
  say "installing Debian's $*"
  [ -n "${updated-}" ] || apt-get update -qq >/dev/null
  updated=1
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

conda_forge() {
  has micromamba || { say "$1 is missing, and so is micromamba, which would install it from conda-forge."; exit 3; }
  say "installing conda-forge's $1 in $TOOLS/${1%=*}"
  micromamba create --yes --quiet --prefix "$TOOLS/${1%=*}" --channel conda-forge "$1" >/dev/null
}

engine() {
  answers && return
  may_install "Docker does not answer. Install it from https://docs.docker.com/get-docker/ and start it."
  [ -z "${DOCKER_HOST-}" ] || { say "nothing answers at DOCKER_HOST=$DOCKER_HOST."; exit 3; }
  has dockerd || debian docker.io iptables
  answers && return
  say "starting dockerd; its log is /var/log/dockerd.log"
  pgrep -x dockerd >/dev/null || rm -f /var/run/docker.pid /var/run/docker/containerd/containerd.pid
  setsid nohup dockerd </dev/null >/var/log/dockerd.log 2>&1 &
  for _ in $(seq 120); do
    answers && return
    sleep 0.5
  done
  tail /var/log/dockerd.log >&2
  exit 3
}

plugins() {
  for plugin in compose buildx; do
    docker "$plugin" version >/dev/null 2>&1 && continue
    may_install "Docker's $plugin plugin is missing. Install docker-$plugin-plugin, or Docker Desktop."
    conda_forge "docker-$plugin"
    mkdir -p "$PLUGINS"
    ln -sf "$TOOLS/docker-$plugin/bin/docker-$plugin" "$PLUGINS/"
  done
}

# Usage: bootstrap ARCHITECTURE TAG
bootstrap() {
  may_install "$BASE cannot be pulled. Check Docker's network."
  has mmdebstrap || debian mmdebstrap
  say "$BASE cannot be pulled, so building $2 from Debian's packages"
  local context
  context=$(mktemp -d)
  mmdebstrap --quiet --variant=minbase --include=ca-certificates --arch="$1" bookworm "$context/base.tar"
  printf 'FROM scratch\nADD base.tar /\n' >"$context/Dockerfile"
  docker buildx build --quiet --load --platform "linux/$1" --tag "$2" "$context" >/dev/null
  rm -r "$context"
}

base_image() {
  docker image inspect "$BASE" >/dev/null 2>&1 || docker pull --quiet "$BASE" >/dev/null 2>&1 ||
    bootstrap "$(dpkg --print-architecture)" "$BASE"
}

environment() {
  if cat pyproject.toml requirements-dev.lock | cmp -s - .venv/installed-from && [ -x .venv/bin/hdev ]; then
    return
  fi
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { say "Python 3.11 or later is needed."; exit 3; }
  say "installing hdev and its tools in .venv"
  python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --requirement requirements-dev.lock --editable .
  cat pyproject.toml requirements-dev.lock >.venv/installed-from
}

test_tools() {
  for tool; do
    has "$tool" || { [ "$tool" = chromium ] && has google-chrome; } && continue
    may_install "the tests need $tool. Install it with your package manager."
    debian "$tool"
  done
}

# The tests start their own. Debian's package would also start one for the whole network.
registry() {
  has docker-registry && return
  test_tools docker-registry
  [ ! -d /run/systemd/system ] || systemctl disable --now docker-registry
}

# An export's launcher must run on the Python 2.7 of an old cluster.
python2() {
  python2.7 -c '' 2>/dev/null && return
  may_install "the tests need python2.7."
  conda_forge python=2.7
  ln -sf "$TOOLS/python/bin/python2.7" /usr/local/bin/
}

# The cluster on which exports are proved takes its Java 8 and its second Python from conda-forge.
foreign_cluster() {
  has micromamba || { say "the tests need micromamba: https://mamba.readthedocs.io"; exit 3; }
}

# `hdfs[kerberos]` is compiled against MIT's library, and libfaketime stands in for a week's sleep.
kerberos_tools() {
  has krb5-config && has faketime && has gcc && return
  may_install "the tests need gcc, faketime, and the headers of Python and of MIT Kerberos."
  debian gcc python3-dev libkrb5-dev faketime
}

workflow_linter() {
  if ! has actionlint; then
    may_install "the tests need actionlint: https://github.com/rhysd/actionlint"
    conda_forge actionlint
    ln -sf "$TOOLS/actionlint/bin/actionlint" /usr/local/bin/
  fi
}

# The images run Java 17, and the Java tests read private fields of Java itself.
java_tools() {
  has javac || { may_install "the tests need a JDK 17. Install it with your package manager."; debian openjdk-17-jdk-headless; }
  has mvn || { may_install "the tests need Maven. Install it with your package manager."; debian maven; }
  [[ $(mvn --version) == *"Java version: 17"* ]] || { say "Maven must run on a JDK 17. Set JAVA_HOME to one."; exit 3; }
}

# One tag holds one architecture, so arm64's base has a name of its own.
emulation() {
  if [ "$(uname -sm)" = "Linux x86_64" ] && [ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]; then
    may_install "arm64 needs an emulator. Install qemu-user-static."
    debian qemu-user-static binfmt-support arch-test
    mountpoint -q /proc/sys/fs/binfmt_misc || mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    [ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ] || cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
  fi
  docker image inspect "arm64v8/$BASE" >/dev/null 2>&1 ||
    docker pull --quiet --platform linux/arm64 "arm64v8/$BASE" >/dev/null 2>&1 || bootstrap arm64 "arm64v8/$BASE"
}

environment
if [ "${1-}" != check ]; then
  engine
  plugins
  base_image
fi
case ${1-} in
  check) test_tools make shellcheck; workflow_linter; java_tools ;;
  test) test_tools chromium curl strace ;;
  test-full) test_tools chromium curl strace; registry; java_tools; python2; foreign_cluster; kerberos_tools ;;
  platforms)
    may_install "this makes machines of its own, which takes root on Debian."
    test_tools mmdebstrap slirp4netns
    registry ;;
  arm64) emulation; registry ;;
esac

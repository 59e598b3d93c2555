#!/usr/bin/env bash
# Starts the job's Python with the job's packages. Hadoop has unpacked each wheel beside the folder hdev-python.tar.
set -e
bin=$(cd "${0%/*}" && pwd)
top=${bin%/*/*}
site=$top/hdev-site
# The Python and the machine that the compiled files are for, if there are any.
version=@VERSION@ machine=@MACHINE@

fail() {
  echo "hdev: the job's Python cannot start on $HOSTNAME: $*" >&2
  exit 127
}

# Links the files of all wheels into one folder, as pip would have put them there.
if [ ! -d "$site" ]; then
  [[ -z $machine || $(uname -m) == "$machine" ]] || fail "the export is for $machine. Export the job again with --target-platform for $(uname -m)."
  names=$(<"$bin/../interpreter")
  [ ! -d "$top/hdev-interpreter.tar.gz" ] || names=$top/hdev-interpreter.tar.gz/bin/python
  # shellcheck disable=SC2086  # The names are alternatives.
  python=$(cd "$top" && IFS=: && realpath -s "$(PATH=${PATH//"$bin:"/} type -P $names | head -n 1)" 2>/dev/null) ||
    fail "there is no ${names//:/ or }. Set PYTHON to the workers' Python, or export the job with --with-python."
  found=$("$python" -ESc 'import sys; print("%d.%d" % sys.version_info[:2])')
  [[ -z $version || $found == "$version" ]] ||
    fail "the packages are for Python $version, and $python is $found. Export the job again with --target-python $found, or with --with-python."
  draft=$(mktemp -d "$site.XXXXXX")
  mkdir "$draft/packages"
  for wheel in "$top"/hdev-wheel-*.zip; do
    [ ! -f "$wheel" ] || "$python" -E -m zipfile -e "$wheel" "$draft/packages"
    [ ! -d "$wheel" ] || cp -Rsf --no-preserve=mode "$wheel/." "$draft/packages"
  done
  for folder in "$draft"/packages/*.data/{purelib,platlib}; do
    [ ! -d "$folder" ] || cp -RPf "$folder/." "$draft/packages"
  done
  printf %s "$python" >"$draft/interpreter"
  cp "$bin/../sitecustomize.py" "$draft"
  mv -T "$draft" "$site" 2>/dev/null || rm -rf "$draft"
fi

if [ -d "$top/hdev-interpreter.tar.gz" ]; then # That Python would look for these files where it was packed.
  export PYTHONTZPATH=${PYTHONTZPATH-$top/hdev-interpreter.tar.gz/share/zoneinfo}
  export SSL_CERT_FILE=${SSL_CERT_FILE-$top/hdev-interpreter.tar.gz/ssl/cacert.pem}
fi
[[ $PATH == "$bin":* ]] || PATH=$bin:$PATH
[[ $PYTHONPATH == "$site"* ]] || export PYTHONPATH=$site${PYTHONPATH:+:$PYTHONPATH}
export HDEV_PYTHON=$bin/python
exec "$(<"$site/interpreter")" "$@"

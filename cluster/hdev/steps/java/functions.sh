# shellcheck shell=bash
# The functions of run.sh for a Java step.

# Arguments: the jar to make, more class path, and the sources.
compile() {
  mkdir "$1.classes"
  javac -encoding UTF-8 -proc:none -nowarn -g -sourcepath '' -classpath "$(hadoop classpath):$2" -d "$1.classes" "${@:3}"
  jar cf "$1" -C "$1.classes" .
}

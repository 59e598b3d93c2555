"""What hdev reads of a shell script is what bash would run."""

import random
import subprocess
from pathlib import Path

import pytest

from hdev.jobs.launch import shell
from hdev.jobs.launch.expansion import shown

PIECES = [
    *("a", "x-1.2", "/p/q", "k=1,2", "-k1,1nr", "é", "a\\ b", "\\$A", "a#b", "%", "5"),
    *("$A/", "${A}", "$B:", '"$B"', '"x $A y"', "'$A  z'", '"\\t\\"q\\""', "$'\\t'", '""', "$EMPTY%", '"$EMPTY"'),
    *("${A:-d}", "${UNSET:-d}", '"${EMPTY:-d e}"', '"${LIST[@]}"', "${LIST[1]}", '"$A"$B+', "$A-$A.", "`seq 2 2`"),
]


def read(script):
    found = shell.commands([script], Path("run.sh"), lambda path, folder: None)
    return [[shown(word) for word in command.words[1:]] for command in found if command.words[0] == "job"]


def generate(chance):
    def word(pieces=PIECES):
        return "".join(chance.choices(pieces, k=chance.randint(1, 3)))

    def command():
        gaps = [" ", "  ", " \\\n  ", "\t"]
        return "job" + "".join(chance.choice(gaps) + word() for _ in range(chance.randint(1, 5)))

    forms = [
        command,
        lambda: f"{chance.choice(['', 'export '])}{chance.choice('AB')}={word(PIECES[:18])}",
        lambda: f"LIST+=({word(PIECES[:18])})",
        lambda: f"for i in 1 two; do {command()} $i; done",
        lambda: f'f() {{ {command()} "$1" "$@"; }}\nf {word(PIECES[:11])} z',
        lambda: f"true && {command()} | cat",
        lambda: f"# {command()}".replace("\n", ""),
    ]
    lines = [chance.choice(forms)() for _ in range(8)]
    return "\n".join(["A=one B='two  words' EMPTY=", "LIST=(-D 'a b')", *lines]) + "\n"


@pytest.mark.parametrize("seed", range(150))
def test_a_generated_script_gives_the_words_that_bash_gives(seed):
    script = generate(random.Random(seed))
    noting = 'job() { for word; do printf "%s\\0" "$word"; done; printf "\\1"; }\n'
    ran = subprocess.run(["bash", "-c", noting + script], capture_output=True, text=True, check=True).stdout
    assert read(script) == [call.split("\0")[:-1] for call in ran.split("\1")[:-1]], script


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("N=1; if [ -n $1 ]; then N=2; fi; job $N", ["$N"]),
        ("N=1; [ $x ] && N=2; job $N", ["$N"]),
        ("N=1; case $1 in a) N=2;; esac; job $N", ["$N"]),
        ("N=1; while true; do job $N; N=$((N + 1)); done", ["$N"]),
        ("N=1; while true; do job $N; let N++; done", ["$N"]),
        ("N=1; ((N++)); M=1; (( M += 2 )); job $N $M", ["$N", "$M"]),
        ("N=1; printf -v N %d 7; declare -i M=3+4; job $N $M", ["$N", "$M"]),
        ("A=(1 2); A[1]=9; job ${A[1]}", ["${A[1]}"]),
        ("V=; job ${V-a}x ${V:-a}", ["x", "a"]),
        ("L=1,2; IFS=,; job $L", ["$L"]),
        ("N=1; f() { return; N=2; }; f; job $N", ["$N"]),
        ("export $(cat .env); job ${N:-3} ${1:-3}", ["${N:-3}", "3"]),
        ("N=1 || N=2; job $N", ["$N"]),
        ("N=1; read N; job $N", ["$N"]),
        ("N=$(wc -l <f); job $N ${N%x}", ["$(wc -l <f)", "${N%x}"]),
        ("N=1; N=2 other; job $N $1 ${2:-5}", ["1", "$1", "5"]),
        ("N=1; (N=2); job $N", ["1"]),
        ("N=1; f() { local N=2; }; f; job $N", ["1"]),
        ("N=1; set -- a b; shift; job $1", ["b"]),
    ],
)
def test_a_value_that_depends_on_the_run_is_not_known(script, words):
    assert read(script) == [words]


def test_a_script_that_never_ends_is_given_up():
    for script in ("A=xx\n" + "A=$A$A\n" * 40, "f() { " + "f; " * 9 + "}; f"):
        with pytest.raises(shell.TooInvolved):
            read(script)

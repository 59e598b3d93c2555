"""An export gives the result of `hdev run` on a plain Hadoop 2.10, whose workers have no packages."""

import os
import re
import zipfile

import pytest

import doc_pages
import hdev
from hdev.lifecycle.installer import cache_folder
from java_programs import dependency, pom, program
from support import MRJOB, ROOT, WORDCOUNT, tree, write

pytestmark = pytest.mark.full

MEANS = """
    import sys, numpy
    for line in sys.stdin:
        print(numpy.mean(numpy.array(line.split(), float)), numpy.linalg.det(numpy.eye(2)), sep="\\t")
"""
WITH_NUMPY = {"mapper.py": MEANS, "requirements.txt": "numpy\n"}
NUMBERS = {"in/a": "1 2\n3 5\n"}
OLD_PYTHON = "PYTHON=/opt/python3.9/bin/python"


def input_of(example):
    return {f"in/{name}": data for name, data in tree(ROOT / "jobs" / example / "input").items()}


@pytest.mark.parametrize("example", ["wordcount", "pipeline", "package", "join", "mrjob_top", "java", "towns"])
def test_an_example_gives_the_same(trial, example):
    trial.compare(ROOT / "jobs" / example, input_of(example))


def test_several_inputs_count_together(trial, job):
    assert trial.compare(job(WORDCOUNT), {"a/x": "é b", "b/deep/y": "b", "c": "é"}) == ["b\t2", "é\t2"]


def test_a_task_has_hdevs_time_zone_and_encoding(trial, job):
    mapper = "import sys, time\nsys.stdin.read()\nprint(time.strftime('%H', time.localtime(0)), open('é').read())"
    assert trial.compare(job({"mapper.py": mapper, "é": "ü"}), NUMBERS) == ["00 ü\t"]


def test_numpy_travels_with_the_job(trial, job):
    trial.foreign.on_worker("! python3 -c 'import numpy'")
    assert trial.compare(job(WITH_NUMPY), NUMBERS) == ["1.5\t1.0", "4.0\t1.0"]


def test_wheels_for_another_python_run_on_that_python_alone(trial, job):
    trial.compare(job(WITH_NUMPY), NUMBERS, OLD_PYTHON, {"target_python": "3.9"})
    said = trial.sh("out/run.sh $T/in $T/other -D mapreduce.map.maxattempts=1", 1).stderr
    assert re.search(r"are for Python 3\.9, .* is 3\.11\. Export the job again with --target-python 3\.11", said)


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_with_python_needs_no_python_on_the_workers(trial, job, python):
    script = """
        import numpy, ssl, sqlite3, sys, zoneinfo
        from mrjob.job import MRJob

        class Means(MRJob):
            def mapper(self, _, line):
                yield sys.version_info[1], [numpy.array(line.split(), float).mean(), str(zoneinfo.ZoneInfo("UTC"))]

        if __name__ == "__main__":
            Means.run()
    """
    with trial.foreign.without_python():
        folder = job({"means.py": script, "requirements.txt": "numpy"})
        lines = trial.compare(folder, NUMBERS, workers={"with_python": True}, python=python)
    assert lines[0] == f'{python[2:]}\t[1.5, "UTC"]'


def test_a_python_2_job_carries_its_python(trial):
    trial.compare(ROOT / "jobs/python2", input_of("python2"), workers={"with_python": True})


def test_a_local_package_its_command_and_a_source_archive_travel_too(trial, job):
    setup = "from setuptools import setup\nsetup(name='loud', version='1', py_modules=['loud'], entry_points=%r)"
    files = {
        "requirements.txt": "-r more/base.txt\n./loud-source\n".encode("utf-16"),
        "more/base.txt": "docopt==0.6.2\r\n",
        "loud-source/setup.py": setup % {"console_scripts": ["shout=loud:main"]},
        "loud-source/loud.py": "import sys, docopt\ndef main():\n    print(len(sys.stdin.read()), docopt.__version__)",
    }
    assert trial.compare(job(files), NUMBERS, mapper="shout", reducers=0) == ["8 0.6.2\t"]


def wheel(folder, tag):
    with zipfile.ZipFile(folder / f"native-1-{tag}.whl", "w") as packed:
        packed.writestr("native-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: native\nVersion: 1\n")
        packed.writestr("native-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
        packed.writestr("native-1.dist-info/RECORD", "")


def test_the_wheels_are_those_of_the_target_or_the_package_is_named(home, job, tmp_path):
    folder = job({**WORDCOUNT, "requirements.txt": "--no-index\n--find-links wheels\nnative", "wheels/.keep": ""})
    other, own = ("x86_64", "aarch64") if os.uname().machine == "aarch64" else ("aarch64", "x86_64")
    wheel(folder / "wheels", f"py3-none-manylinux2014_{own}")
    with pytest.raises(hdev.UsageError, match="no such wheel of native 1"):
        home.export(folder, tmp_path / "out", target_platform=f"linux/{other}")
    assert [path.name for path in tmp_path.iterdir()] == ["job"]
    wheel(folder / "wheels", f"py3-none-manylinux2014_{other}")
    packed = home.export(folder, tmp_path / "out", target_platform=f"linux/{other}").packed
    assert [name for name in packed if ".whl" in name] == [f"packages/native-1-py3-none-manylinux2014_{other}.whl"]


def test_a_maven_project_is_its_jar_with_its_resources_and_dependencies(trial, job):
    rate = 'new Scanner(Main.class.getResourceAsStream("/rate.txt")).next()'
    files = {
        "pom.xml": pom(dependency("org.json", "json", version="20240303")),
        "src/main/java/Main.java": program(mapper=f"out.write(org.json.JSONObject.quote(line + {rate}), null);")[
            "Main.java"
        ],
        "src/main/resources/rate.txt": "é",
    }
    assert trial.compare(job(files), {"a": "a"}) == ['"aé"']
    assert not [name for name in tree(trial.folder / "sent/out/job") if name.endswith((".java", ".xml"))]


def test_a_java_program_gets_single_inputs_and_keeps_all_that_it_wrote(trial, job):
    main = """
        job(paths[0], paths[2] + "_first", "1").waitForCompletion(true);
        job(paths[1], paths[2], System.getenv("ODD")).waitForCompletion(true);
        new FileWriter("note.txt").append("kept").close();
    """
    options = {"args": ["@input1", "@input2", "@output"], "cmdenv": {"ODD": "a,b $c"}}
    assert trial.compare(job(program(main)), {"a": "x", "b": "y"}, **options) == ["ya,b $c"]
    assert (trial.lines("result/_other-folders/output_first"), trial.lines("result/_written")) == (["x1"], ["kept"])
    assert "INPUT1 INPUT2 OUTPUT" in trial.sh("out/run.sh $T/a $T/other", 2).stderr


SPARK_MEANS = """
    import sys, numpy
    from pyspark import SparkContext
    from lib import tools

    lines = SparkContext("local").textFile(sys.argv[1], 1)
    lines.map(lambda line: f"{tools.mean(line)} {numpy.pi:.2f}").saveAsTextFile(sys.argv[2])
"""


@pytest.mark.parametrize(("mode", "with_python"), [("client", False), ("cluster", False), ("client", True)])
def test_a_pyspark_script_has_its_packages_in_the_driver_and_the_executors(trial, job, mode, with_python):
    tools = "import numpy\ndef mean(line):\n    return numpy.array(line.split(), float).mean()"
    folder = job({"main.py": SPARK_MEANS, "lib/tools.py": tools, "requirements.txt": "numpy\npyspark==3.5.10"})
    lines = trial.compare(folder, NUMBERS, workers={"with_python": with_python}, deploy_mode=mode)
    assert lines == ["1.5 3.14", "4.0 3.14"]


DRIVER = """
    in=$1
    for round in 1 2; do
      echo $round >step.txt
      $HADOOP_HOME/bin/hadoop jar /opt/elsewhere/hadoop-streaming-2.7.3.jar -files step.txt \\
        -mapper "/usr/bin/python3 bin/add.py" -reducer tidy.py -file tidy.py -input $in -output $2-$round 2>/dev/null
      in=$2-$round
    done
    python -c 'import numpy; print(numpy.e > 2)'
    hadoop fs -cat $in/part-*
"""
ADD = """
    import os, sys, numpy
    for line in sys.stdin:
        print(*numpy.array(line.split(), int) + int(open("step.txt").read()) * int(os.environ["TIMES"]))
"""


def test_a_driver_runs_as_it_does_here(trial, job):
    files = {"run.sh": DRIVER, "bin/add.py": ADD, "step.txt": "0", "requirements.txt": "numpy"}
    folder = job(files | {"tidy.py": "import sys\nfor line in sys.stdin: print(line.strip())"})
    options = {"driver": "bash run.sh @input @output", "cmdenv": {"TIMES": " 10"}}
    assert trial.compare(folder, NUMBERS, **options) == ["True", "31 32\t", "33 35\t"]


def test_a_python_driver_runs_mrjob(trial, job):
    driver = """
        import sys
        from count import Count
        job = Count(["-r", "hadoop", sys.argv[1]])
        with job.make_runner() as runner:
            runner.run()
            print(list(job.parse_output(runner.cat_output())))
    """
    folder = job({"driver.py": driver, "count.py": MRJOB})
    trial.compare(folder, input_of("mrjob_top"), driver="driver.py @input")


HIVE = """
    CREATE TABLE IF NOT EXISTS
      numbers (line string) LOCATION '${hivevar:input}';
    ADD FILE mapper.py;
    INSERT OVERWRITE DIRECTORY '${hivevar:output}' ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'
    SELECT TRANSFORM (line) USING 'python3 mapper.py' AS mean, one FROM numbers;
"""


def test_a_hive_script_has_its_packages_leaves_no_table_and_spares_its_input(trial, job):
    trial.compare(job({**WITH_NUMPY, "means.hql": HIVE}), NUMBERS, hive="means.hql")
    trial.sh("echo 7 9 | hadoop fs -put - $T/one-file; out/run.sh $T/one-file $T/result --overwrite")
    assert (trial.lines(), trial.lines("in")) == (["8.0\t1.0"], ["1 2", "3 5"])
    assert "numbers" not in trial.sh("hive -e 'SHOW TABLES'").stdout


@pytest.mark.parametrize("client", ["hive", "beeline -u jdbc:hive2://"])
def test_hive_has_hdevs_time_zone_and_encoding_and_prints_only_rows(trial, job, client):
    script = """
        -- A comment; with a semicolon.
        CREATE TABLE towns (town string, seconds int) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
        LOCATION '${hivevar:input}';

        SELECT from_unixtime(seconds), town = 'Zürich', town = '${hivevar:town}', town
        FROM towns WHERE town <> ';' ORDER BY town; -- End.
    """
    files, options = {"in/a": "Zürich,20"}, {"hivevar": {"town": "Zürich"}}
    lines = trial.compare(job({"towns.hql": script}), files, f"HIVE='{client}'", **options)
    assert lines == ["1970-01-01 00:00:20\ttrue\ttrue\tZürich"]


def test_load_data_does_not_move_the_input(trial, job):
    script = """
        DROP TABLE IF EXISTS loaded;
        CREATE TABLE loaded (line string);
        LOAD DATA INPATH '${hivevar:input}' INTO TABLE loaded;
        SELECT line, NULL FROM loaded;
    """
    assert trial.compare(job({"load.hql": script}), NUMBERS) == ["1 2\tNULL", "3 5\tNULL"]
    assert trial.lines("in") == ["1 2", "3 5"]


@pytest.mark.parametrize("kind", ["driver", "hive", "spark"])
def test_a_program_also_runs_on_hadoop_3_with_hive_4_and_spark_4(home, job, tmp_path, kind):
    tools = "import numpy\ndef mean(line):\n    return numpy.array(line.split(), float).mean()"
    files, options = {
        "driver": (
            {"run.sh": "mapred streaming -mapper mapper.py -input $1/* -output $2"},
            "bash run.sh @input @output",
        ),
        "hive": ({"main.hql": HIVE}, "main.hql"),
        "spark": ({"main.py": SPARK_MEANS.replace("argv[1],", "argv[1] + '/*',"), "lib/tools.py": tools}, "main.py"),
    }[kind]
    folder = job(WITH_NUMPY | files)
    home.put(write(tmp_path / kind, {"day=1/a": "1 2\n"}))
    lines = home.run(folder, input=f"hdfs:{kind}", **{kind: options}).lines
    home.export(folder, home.project / "jobs" / kind, with_python=kind == "driver", **{kind: options})
    done = home.exec(f"{kind}/run.sh", kind, f"{kind}-result", service="spark" if kind == "spark" else None)
    assert done.returncode == 0, done.stderr[-3000:]
    assert b"".join(home.cat(f"{kind}-result")).decode().splitlines() == lines
    assert lines[0].startswith("1.5")


def test_the_production_page_can_be_followed(home, foreign, tmp_path):
    before, _, after = (ROOT / "docs/production.md").read_text().partition("On that machine")
    project = home.project / "page"
    project.mkdir()
    here = write(tmp_path, {"page.md": before.encode()}) / "page.md"
    doc_pages.follow(here, project, then=["hdev destroy --yes"], XDG_CACHE_HOME=str(cache_folder().parent.parent))
    foreign.copy_in(project, "page")
    there = write(tmp_path, {"there.md": after.encode()}) / "there.md"
    for command, shown in doc_pages.steps(there):
        done = foreign.sh(f"cd page; {{ {command}; }} 2>&1", int(any("Error" in line for line in shown)))
        doc_pages.require_shown(command, shown, done.stdout)

import io
import tomllib
import zipfile

import pytest

from hdev import UsageError
from support import MAPPER, MRJOB, REDUCER, WORDCOUNT, counted
from unit.loaded_jobs import READS, load, roles


def scripts(path, **options):
    return [program.script for program in load(path, **options).steps[0].programs().values()]


def zipped(start=b""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("__main__.py", "import sys\nsys.stdin.read()")
    return start + packed.getvalue()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"mapper.py": "from pyspark.sql import SparkSession"}, "imports pyspark"),
        (
            {"mapper.py": "import sys\ndef main():\n    import os, pyspark as p\n    sys.stdin.read()"},
            "imports pyspark",
        ),
        ({"mapper.py": "import pyspark\nprint 'a'"}, "imports pyspark"),
        ({"mapper.py": "import context", "context.py": "import pyspark"}, "imports pyspark"),
        ({"mapper.py": "__import__('pyspark')"}, "imports pyspark"),
        ({"mapper.py": "from mrjob.job import MRJob\nMRJob([]).sandbox()"}, "imports mrjob"),
        ({"mapper": "#!/usr/bin/python3\nimport pyspark"}, "imports pyspark"),
        ({"mapper.py": zipped()}, "is a zip"),
        ({"mapper": zipped(b"#!/usr/bin/env python3\n")}, "is a zip"),
    ],
)
def test_a_script_of_another_framework_or_a_zip_is_a_mapper_only_if_a_flag_says_so(job, files, reason):
    folder, name = job(files), next(iter(files))
    is_pyspark = "pyspark" in reason and name.endswith(".py")
    for path in (folder,) if is_pyspark else (folder, folder / name):
        with pytest.raises(UsageError, match=f"{name} {reason}"):
            load(path)
    assert not is_pyspark or load(folder / name).steps[0].script == name
    assert scripts(folder, mapper=name) == [name]


def test_a_reducer_of_another_framework_does_not_make_the_job_map_only(job):
    with pytest.raises(UsageError, match=r"reducer\.py imports pyspark"):
        load(job({"mapper.py": MAPPER, "reducer.py": "import pyspark"}))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("job.zip", zipped()),
        ("job.tar.gz", b"\x1f\x8b"),
        ("report.pig", "DUMP a;"),
        ("words", "a b"),
        ("plot.py", "import os\nos.system('gnuplot')"),
    ],
)
def test_a_named_file_that_is_no_mapper_is_refused(job, name, content):
    with pytest.raises(UsageError, match="does not take it for a mapper"):
        load(job({name: content}) / name)


def test_a_reducer_that_reads_stdin_only_after_a_megabyte_is_seen(job):
    with pytest.raises(UsageError, match=r"total\.py could be one"):
        load(job({"mapper.py": MAPPER, "total.py": b"#" * 2_000_000 + b"\nimport sys; sys.stdin.read()"}))


@pytest.mark.parametrize(
    "names",
    ["spec/mapper_spec.py spec/reducer_spec.py", "mapper_spec.py", "tests/mapper.py tests/stub.py", "ReducerTests.py"],
)
def test_a_script_is_chosen_over_its_test(job, names):
    folder = job({"lib/mapper.py": MAPPER, "lib/reducer.py": REDUCER} | dict.fromkeys(names.split(), MAPPER))
    assert scripts(folder) == ["lib/mapper.py", "lib/reducer.py"]


def test_scripts_that_are_only_named_like_tests_are_not_lost(job):
    folder = job({"spec_mapper.py": MAPPER, "spec_reducer.py": REDUCER})
    assert scripts(folder) == ["spec_mapper.py", "spec_reducer.py"]
    with pytest.raises(UsageError, match=r"spec_reducer\.py is named like a test"):
        load(job({"mapper.py": MAPPER}))


def test_scripts_in_the_input_folder_run_with_their_files(cli):
    cli.write({"odd/input/mapper.py": MAPPER + "    open('input/stop.txt')", "odd/input/reducer.py": REDUCER})
    cli.write({"odd/input/stop.txt": ""})
    assert cli("run", "odd", "--local", "--input", "a.txt").stdout == counted("b a b")


def test_a_reducer_in_the_input_folder_does_not_make_the_job_map_only(job):
    with pytest.raises(UsageError, match=r"input/reducer\.py lies among the job's input"):
        load(job({"mapper.py": MAPPER, "input/reducer.py": REDUCER}))


@pytest.mark.parametrize("copy", ["mapper (1).py", "mapper - Copy (2).py", "mapper copy 2.py", "mapper2_old.py"])
def test_a_copy_of_a_script_is_not_taken_for_a_step(job, copy):
    with pytest.raises(UsageError, match="more than one way") as caught:
        load(job(WORDCOUNT | {copy: WORDCOUNT["mapper.py"]}))
    assert "job.toml" not in caught.value.cure


def test_a_draft_says_what_it_guessed(job):
    with pytest.raises(UsageError) as caught:
        load(job(dict.fromkeys(["map1.py", "map1b.py", "red1.py", "map2.py"], WORDCOUNT["mapper.py"])))
    for guess in ("numbers in the names alone", "may as well be map1b.py", "has no reducer", "reads the step before"):
        assert guess in caught.value.cure


def test_helpers_drivers_and_tests_are_not_candidates(job):
    files = {"src/map.py": "import map_utils\n" + READS, "src/map_utils.py": "", "test_map.py": ""}
    files |= {"src/red.py": "'For hadoop streaming.'\n" + READS, "reducer_output": "a\t1"}
    folder = job(files | {"run_mapper.sh": "hadoop jar x.jar", "venv/pyvenv.cfg": "", "venv/mapper.py": ""})
    assert roles(folder) == {"mapper": "src/map.py", "reducer": "src/red.py"}


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"mapper.py": READS, "reducer.py": READS, ".hdevignore": "red*"}, {}, "reducer.py is named in .hdevignore"),
        ({"mapper.py": READS, "reducer.py.txt": READS}, {}, "reducer.py.txt has a second ending"),
        ({"mapper.py": READS, "sum.awk": "{ n += $2 }"}, {}, "sum.awk could be one"),
        ({"words.py": READS, "color_map.py": "X = {}"}, {}, "no script named like a mapper"),
        ({"mapper1.py": READS, "reducer1.py": READS, "mapper2.py": READS}, {"mapper": "mapper2.py"}, "different jobs"),
        ({"mapper.py": READS, "sum.py": READS, "old/reducer.py": READS}, {}, "different jobs"),
    ],
)
def test_a_doubtful_mapper_or_reducer_is_asked_about(job, files, options, message):
    with pytest.raises(UsageError, match=message):
        load(job(files), **options)


def test_a_role_word_by_chance_makes_no_candidate_but_a_script_may_read_through_its_module(job):
    folder = job({"sales_map.py": "import lib\nlib.main()", "lib.py": READS, "red_wine.py": "X = 1"})
    assert roles(folder) == {"mapper": "sales_map.py"}


def test_a_numbered_series_gets_a_draft_that_loads(job):
    folder = job({f"{role}{number}.py": READS for role in ("map", "reduce") for number in (1, 2, 10)})
    with pytest.raises(UsageError) as caught:
        load(folder)
    draft = caught.value.cure.partition("job.toml:")[2]
    assert [step["mapper"] for step in tomllib.loads(draft)["steps"]] == ["map1.py", "map2.py", "map10.py"]
    assert len(load(job({"job.toml": draft})).steps) == 3


def test_map_only_is_not_assumed_beside_a_possible_reducer(job):
    assert roles(job({"mapper.py": READS})) == {"mapper": "mapper.py"}
    folder = job({"total.py": READS})
    with pytest.raises(UsageError, match=r"total\.py could be one"):
        load(folder)
    assert roles(folder, reducers=0) == {"mapper": "mapper.py"}


def test_one_mrjob_file_is_the_job_and_two_are_listed(job):
    assert load(job({"count.py": MRJOB, "util.py": ""})).mrjob == "count.py"
    folder = job({"other.py": MRJOB})
    with pytest.raises(UsageError, match=r"several jobs: count\.py, other\.py"):
        load(folder)
    assert load(folder / "other.py").mrjob == "other.py"


def trio(*names):
    return dict.fromkeys(names, READS)


@pytest.mark.parametrize(
    "names",
    [
        "mapper.py reducer.py combiner.py",
        "src/wc_map.py src/wc_red.py src/wc_combine.py",
        "WcMapper2.py WcReducer2.py WcCombiner2.py",
    ],
)
def test_a_combiner_that_belongs_is_found(job, names):
    assert roles(job(trio(*names.split()))) == dict(zip(("mapper", "reducer", "combiner"), names.split(), strict=True))


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (trio("combiner1.py"), {}),
        (trio("combine_results.py"), {}),
        (trio("combine.py"), {}),
        (trio("old/combiner.py"), {}),
        (trio("combiner.py", "combiner_old.py"), {}),
        ({"combiner.py": "open('a')"}, {}),
        (trio("combiner.py"), {"reducer": "reducer.py"}),
        (trio("combiner1.py", "mapper2.py", "reducer2.py"), {"mapper": "mapper2.py", "reducer": "reducer2.py"}),
        (trio("combiner.py"), {"combiner": "none"}),
        (trio("combiner.py") | {"job.toml": "combiner = 'NONE'"}, {}),
        ({"job.toml": "combiner = 'reducer.py'"}, {"combiner": "None"}),
        ({"job.toml": "[[steps]]\nreducer = 'reducer.py'\ncombiner = 'none'"}, {}),
    ],
)
def test_any_other_combiner_is_passed_over(job, files, options):
    assert set(roles(job(WORDCOUNT | files), **options)) == {"mapper", "reducer"}

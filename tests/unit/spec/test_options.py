import pytest
import typer.main

import hdev
from hdev.cli import app
from hdev.spec.options import OPTIONS, CheckOptions, JobOptions, JobTable, RunOptions, StepTable, flag
from support import WORDCOUNT
from unit.loaded_jobs import load


def test_a_misspelt_keyword_names_the_nearest(tmp_path):
    with pytest.raises(hdev.UsageError, match="Did you mean reducers"):
        hdev.Cluster(project=tmp_path).run("wordcount", reducrs=2)


def test_arguments_in_one_string_are_split_into_words(cli):
    cli.write({"echo/mapper.py": "import sys\nsys.stdin.read()\nprint(sys.argv[1:])"})
    assert hdev.Cluster().run("echo", text="a", args="--top '2 3'", local=True).lines == ["['--top', '2 3']\t"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"archives": "a.txt"}, "not an archive"),
        ({"archives": "broken.zip"}, "broken.zip cannot be unpacked"),
        ({"archives": "broken.tar.gz"}, "broken.tar.gz cannot be unpacked"),
        ({"args": "--top '2"}, "cannot be split"),
        ({"args": [1]}, "neither text nor a path"),
        ({"input": 5}, "neither text nor a path"),
        ({"text": 5}, "neither text nor a path"),
        ({"files": {"a": 5}}, "neither text nor a path"),
        ({"output": ["a", "b"]}, "one path"),
        ({"timeout": "soon"}, "timeout has a wrong value"),
        ({"timeout": float("inf")}, "--timeout cannot be inf"),
        ({"force": "false", "output": "out"}, "force has a wrong value"),
        ({"python": 3.9}, "python has a wrong value"),
        ({"cmdenv": "A=1"}, "must be a table"),
    ],
)
def test_a_keyword_of_the_wrong_kind_is_an_hdev_error(cli, options, message):
    cli.write({"broken.zip": "x", "broken.tar.gz": "x"})
    with pytest.raises(hdev.UsageError, match=message):
        hdev.Cluster().run("job", **{"text": "a", "local": True, **options})


@pytest.mark.parametrize(
    ("command", "keywords", "own_flags"),
    [
        ("run", RunOptions, {"--dry-run", "--json", "--watch"}),
        ("check", CheckOptions, {"--json", "--seed"}),
        (
            "export",
            JobOptions,
            {"--check", "--no-check", "--no-packages", "--with-python", "--target-python", "--target-platform"},
        ),
    ],
)
def test_a_commands_flags_come_from_the_declarations_of_its_keywords(command, keywords, own_flags):
    parameters = typer.main.get_command(app).commands[command].params
    offered = {one.opts[0]: one.help for one in parameters if one.param_type_name == "option"}
    flags = {name: OPTIONS[name].flag for name in keywords.__annotations__}
    declared = {flag.name or "--" + name.replace("_", "-"): flag.help for name, flag in flags.items() if flag}
    assert declared.items() <= offered.items()
    assert offered.keys() - declared.keys() == {*own_flags, "--name", "--verbose"}


def test_no_two_options_have_one_flag():
    flags = [option.flag.name or flag(name) for name, option in OPTIONS.items() if option.flag]
    assert len(set(flags)) == len(flags)


def test_the_keys_of_job_toml_are_the_declared_ones():
    scopes = {name: option.key.scope for name, option in OPTIONS.items() if option.key}
    assert set(JobTable.__struct_fields__) == scopes.keys()
    assert set(StepTable.__struct_fields__) == {name for name, scope in scopes.items() if scope != "job"}


@pytest.mark.parametrize("name", [name for name, option in OPTIONS.items() if not option.key])
def test_an_option_that_declares_no_key_is_refused_in_job_toml(job, name):
    with pytest.raises(hdev.UsageError, match=rf"job\.toml.*\b{name}\b"):
        load(job(WORDCOUNT | {"job.toml": f"{name} = 'a'"}))

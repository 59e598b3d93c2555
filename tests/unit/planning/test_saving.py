import json

import pytest

import hdev
from generated_jobs import generate
from hdev.planning import planner, saving
from hdev.runs.session import LocalContext
from support import write


def test_a_password_in_the_requirements_is_not_saved_in_the_plan(cli):
    cli.write({"job/requirements.txt": "--index-url https://me:hunter2@index.invalid/simple\nnumpy"})
    made = planner.make("job", {"input": "a.txt"}, LocalContext(hdev.Cluster()._connection, cli.folder))
    saved = saving.decode(json.loads(saving.encode(made))).code.python
    assert (saved.requirements, saved.environment) == ({}, made.code.python.environment)
    assert saved.environment


@pytest.mark.parametrize("seed", range(10))
def test_a_plan_is_frozen_and_comes_back_from_its_saved_form(tmp_path, seed):
    job = generate(seed)
    write(tmp_path, {"data/a": "a", "side": "", "scratch/x": ""})
    options = job.options | {"input": tmp_path / "data", "files": tmp_path / "side", "args": ["\udcff"]}
    context = LocalContext(hdev.Cluster(project=tmp_path)._connection, tmp_path / "scratch")
    folder = write(tmp_path / "job", job.files | {"job.toml": job.files["job.toml"].replace(b'"cat"', b'"pass.py"')})
    made = planner.make(folder, options, context)
    assert saving.decode(json.loads(saving.encode(made))) == made
    assert planner.make(folder, options, context).code.digest == made.code.digest
    with pytest.raises(AttributeError):
        made.steps[0].reducers = 9

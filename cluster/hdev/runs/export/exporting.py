"""Writes a folder that runs a job on any Hadoop cluster, with no hdev there."""

import os
import shutil
import tarfile
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from hdev.detect import file_kinds
from hdev.detect.launch import texts
from hdev.errors import UsageError
from hdev.events import Note
from hdev.model import export_target, wording
from hdev.model.sources import Local
from hdev.runs.export import readme, run_script
from hdev.runs.export.carried_python import CarriedPython
from hdev.runs.export.withholding import Withheld
from hdev.runs.session import Session
from hdev.spec import requirements
from hdev.spec.plan import JOB_ARCHIVE, LocalInput, Plan, PlannedStep
from hdev.steps import kinds
from hdev.steps.common.export_script import MARK, ExportScript, is_local_folder
from hdev.storage import outputs


@dataclass(frozen=True)
class PythonOptions:
    """What an export carries of the job's Python, and for which workers."""

    target_python: str | None
    target_platform: str | None
    packages: bool
    with_python: bool


@dataclass(frozen=True)
class Export:
    """The folder that `export` has written.

    `packed` is relative to `folder`, and `needs` is what the workers must have installed. `variables` and `properties`
    have each NAME=VALUE that is written into run.sh. `demanded` has the variables that run.sh must find in its own
    environment, since their values were not written.
    """

    folder: Path
    packed: list[str]
    needs: list[str]
    variables: list[str]
    properties: list[str]
    demanded: list[str]
    # The arguments of run.sh, as in `INPUT... OUTPUT`.
    usage: str


def require_free(folder: Path) -> None:
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists.", "Export into a new or empty folder.")


def write(plan: Plan, options: PythonOptions, session: Session, folder: Path) -> Export:
    """Writes the export of the plan into `folder`."""
    settings_texts = _settings_texts(plan)
    withheld = Withheld(plan, settings_texts.values())
    with_secrets = [name for name, text in settings_texts.items() if withheld.may_be_in(text)]
    plan = _without_files(withheld.plan, {*with_secrets, *_only_for_developers(plan)})
    plan = replace(plan, steps=tuple(map(_for_any_cluster, plan.steps)))
    workers = export_target.workers(plan.code.python.version, options.target_python, options.target_platform)
    python = CarriedPython(plan, workers, options.packages, options.with_python)
    python.require_syntax()
    script = ExportScript(plan, session, python.is_carried)
    parts = [kinds.of(step).export(step, script) for step in plan.steps]
    runs_python = any(part.runs_python for part in parts)
    if not runs_python and options != PythonOptions(None, None, options.packages, False):
        raise UsageError(
            f"{plan.job} runs no Python.", "Leave out --with-python, --target-python and --target-platform."
        )
    inputs, needs = run_script.input_words(plan, parts), list[str]()

    def fill(draft: Path) -> None:
        _copy_files(plan, session.scratch, draft)
        if runs_python and python.is_carried:
            python.fetch(session.cluster, draft)
        files = {name: content for part in parts for name, content in part.files.items()}
        if run_script.uses_starters(parts, script):
            starters = python.starters(draft, any(part.starts_commands for part in parts))
            files |= {f"ship/hdev-python/{name}": content for name, content in starters.items()}
        needs.extend(dict.fromkeys([*(python.needs() if runs_python else []), *(n for p in parts for n in p.needs)]))
        variables = dict.fromkeys(withheld.variables, "Required. The export does not have this value.")
        if runs_python and not options.with_python:
            default = python.default_interpreter.replace(":", ", or else ")
            variables["PYTHON"] = f"The workers' Python, in place of {default}."
        variables |= {name: meaning for part in parts for name, meaning in part.switches.items()}
        client_needs = dict.fromkeys(need for part in parts for need in part.client_needs)
        files["README.md"] = _encoded(
            readme.text(plan.job, [*os.listdir(draft), *files], inputs, needs, client_needs, variables)
        )
        files["run.sh"] = _encoded(run_script.text(script, parts, withheld.variables, python.default_interpreter))
        _write_files(draft, files)

    outputs.deliver_local(folder, True, fill)
    if with_secrets:
        session.listener(
            Note(f"Left out, since no task needs it and it may hold a secret: {wording.some(with_secrets)}")
        )
    packed = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    variables = _written(step.cmdenv for step in plan.steps)
    settings = _written(step.all_properties() for step in plan.steps)
    return Export(folder, packed, needs, variables, settings, withheld.variables, f"{inputs}OUTPUT")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _written(tables: Iterable[Mapping[str, str]]) -> list[str]:
    return sorted({f"{name}={value}" for table in tables for name, value in table.items() if not MARK.search(value)})


def _settings_texts(plan: Plan) -> dict[str, str]:
    """Returns the text of each of the job's files that only say how to launch the job."""
    folder = plan.code.folder
    programs = {name for step in plan.steps for name in step.own_files()}
    launch_files = {folder / name for name in texts.candidates(folder, plan.code.manifest.sizes)}

    def is_settings(path: Path) -> bool:
        is_conf = path.name.startswith(("job.toml", "hdev.toml", "mrjob.conf")) or path in plan.mrjob_facts.confs
        may_launch = path in launch_files or path.name.lower().startswith("readme")
        return is_conf or (may_launch and file_kinds.is_launch_script(path))

    names = (name for name in plan.code.manifest.sizes if name not in programs and is_settings(folder / name))
    return {name: (folder / name).read_text(encoding="utf-8", errors="replace") for name in names}


def _only_for_developers(plan: Plan) -> set[str]:
    """Returns the job's tests, settings and lists of packages, unless another of the job's files names them."""
    code = plan.code
    candidates = {*requirements.listings(code.python.requirements), "requirements.txt", "job.toml", "hdev.toml"}
    for path in map(PurePosixPath, code.manifest.sizes):
        if path.suffix == ".whl" or path.match("test_*.py") or path.match("*_test.py") or path.name == "conftest.py":
            candidates.add(str(path))
    candidates -= {name for step in plan.steps for name in step.own_files()}
    others = [
        file_kinds.content(code.folder / name)
        for name in code.manifest.sizes.keys() - candidates
        if not name.endswith(".md")
    ]
    others += [os.fsencode(word) for step in plan.steps for word in step.words()]
    names = {name: os.fsencode(PurePosixPath(name).name.removesuffix(".py")) for name in candidates}
    return {name for name in candidates if not any(names[name] in text for text in others)}


def _without_files(plan: Plan, names: Collection[str]) -> Plan:
    sizes = {name: size for name, size in plan.code.manifest.sizes.items() if name not in names}
    return replace(plan, code=replace(plan.code, manifest=replace(plan.code.manifest, sizes=sizes)))


def _for_any_cluster(step: PlannedStep) -> PlannedStep:
    """Returns the step with hdev's usual variables, and with side folders as archives.

    Hadoop would add its checksum files to a copied folder.
    """
    packed = (replace(side, shipped_as=f"{side.shipped_as}.tar") for side in step.files if is_local_folder(side))
    files = tuple(side for side in step.files if not is_local_folder(side))
    cmdenv = {**kinds.of(step).export_variables, **step.cmdenv}
    return replace(step, files=files, archives=(*step.archives, *packed), cmdenv=cmdenv)


def _copy_files(plan: Plan, scratch: Path, folder: Path) -> None:
    with tarfile.open(scratch / JOB_ARCHIVE) as archive:
        archive.extraction_filter = lambda entry, path: entry  # hdev made the archive itself.
        archive.extractall(folder / "job", [entry for entry in archive if entry.name in plan.code.manifest.sizes])
    for name in (".", *plan.code.manifest.folders):
        (folder / "job" / name).mkdir(parents=True, exist_ok=True)
    for side in plan.attachments():
        if isinstance(side.source, Local):
            (folder / "ship").mkdir(exist_ok=True)
            if is_local_folder(side):
                shutil.copytree(
                    side.source.absolute, folder / "ship" / side.shipped_as.removesuffix(".tar"), dirs_exist_ok=True
                )
            else:
                shutil.copy(side.source.absolute, folder / "ship" / side.shipped_as)
    for number, source in enumerate(plan.inputs()):
        assert isinstance(source, LocalInput)
        for name, file in source.files.items():
            target = folder / "data" / str(number) / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as written:
                written.writelines(file.converted(source.conversion))


def _write_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(content)
            path.chmod(0o755 if name == "run.sh" or "/bin/" in name else 0o644)

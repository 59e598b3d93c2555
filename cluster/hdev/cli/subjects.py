"""Groups the commands, and the options of commands that take a job, by subject in `--help`."""

from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from hdev.spec import options

COMMANDS = {
    "Getting started": "demo init",
    "Running jobs": "run sql check runs export prune",
    "Seeing inside a run": "logs debug report",
    "Files in HDFS": "put get ls cat rm fs",
    "The cluster": "up down destroy status list doctor open env",
    "Images and disk": "build df clean",
    "Underneath": "exec compose",
}
FOR_EXPORTS = "The other cluster's workers"
_SECTIONS = (
    "Arguments",
    options.DATA,
    options.SCRIPTS,
    options.FOR_TASKS,
    options.CLASSES,
    options.INSIDE,
    FOR_EXPORTS,
    options.RUNNING,
    "General",
)


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:  # Typer prints its own errors, and exits.
            ctx.obj.fail_in_json(error.format_message(), error.exit_code)
            raise

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        column = max(map(len, self.commands))
        for subject, names in COMMANDS.items():
            with formatter.section(subject):
                rows = [(name.ljust(column), self.commands[name].get_short_help_str(100)) for name in names.split()]
                formatter.write_dl(rows)


class JobCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, list[tuple[str, str]]] = {section: [] for section in _SECTIONS}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if isinstance(parameter, TyperArgument) else "General"
            if row := parameter.get_help_record(ctx):
                rows[getattr(parameter, "rich_help_panel", None) or usual].append(row)
        column = max(len(flag) for listed in rows.values() for flag, _ in listed)
        for section in filter(rows.get, rows):
            with formatter.section(section):
                formatter.write_dl([(flag.ljust(column), text) for flag, text in rows[section]])

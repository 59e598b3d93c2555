"""Prints, as JSON, what an mrjob job says of itself. It runs in the job's folder, on Python 2.7 or 3.

Usage: describe_mrjob.py SCRIPT [ARGUMENT...]
"""

import json
import os
import runpy
import sys

from mrjob.job import MRJob
from mrjob.options import _parse_raw_args

# The runners' options that hdev's own runner honours.
HONOURED = ("args", "cmdenv", "jobconf", "libjars", "upload_archives", "upload_dirs", "upload_files")


def describe(job):
    # type: (MRJob) -> None
    own = set(HONOURED) | job._passthru_arg_dests | job._file_arg_dests
    given = _parse_raw_args(job.arg_parser, job._cl_args)
    settings = job._job_kwargs()
    protocol = type(job.output_protocol())
    description = {
        "steps": job._steps_desc(),
        "arguments": job._non_option_kwargs()["extra_args"],
        "input_paths": job.options.args,
        "runner_options": [option for name, option, _ in given if name not in own],
        "jobconf": settings["jobconf"],
        "cmdenv": job.options.cmdenv or {},
        "partitioner": settings["partitioner"],
        "sort_values": bool(settings["sort_values"]),
        "inputformat": job.hadoop_input_format(),
        "outputformat": job.hadoop_output_format(),
        "decodes_input": type(job.input_protocol()).__name__ in ("TextProtocol", "TextValueProtocol"),
        "output_protocol": protocol.__module__ + "." + protocol.__name__,
    }
    for name in ("upload_files", "upload_dirs", "upload_archives", "libjars"):
        description[name.replace("upload_", "")] = [path.replace(os.getcwd() + "/", "") for path in settings[name]]
    sys.stdout.write("\nhdev-mrjob " + json.dumps(description, default=str) + "\n")


if __name__ == "__main__":
    sys.argv = sys.argv[1:]
    sys.path[:1] = [os.path.dirname(os.path.abspath(sys.argv[0])), os.getcwd()]
    MRJob.execute = describe  # So the script's own call of run() picks the class and parses the arguments.
    runpy.run_path(sys.argv[0], run_name="__main__")

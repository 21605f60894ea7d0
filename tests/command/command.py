"""Runs the `rham` command as a user would. tests.cmake says in the environment where it is and what it has."""

import functools
import json
import math
import os
import shlex
import subprocess
import sys

RHAM = os.environ["RHAM_COMMAND"]
BACKEND = os.environ.get("RHAM_TEST_BACKEND", "cpu")


def launcher(ranks):
    return [] if ranks == 1 else [*shlex.split(os.environ["RHAM_MPIEXEC"]), str(ranks)]


def run(arguments, ranks=1, program=(RHAM,), **options):
    """arguments is a list, or a string to split. A hang fails the test."""
    words = shlex.split(arguments) if isinstance(arguments, str) else arguments
    print(f"{ranks} x", ascii([*program, *words]), flush=True)
    return subprocess.run([*launcher(ranks), *program, *words], capture_output=True, timeout=200, **options)


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def parse(result):
    return json.loads(result.stdout.decode("utf-8"), parse_constant=refuse_constant)


def results(arguments, ranks=1):
    """The JSON object of a run that must succeed."""
    result = run(f"--json {arguments}", ranks)
    assert result.returncode == 0, result
    return parse(result)


def solve(arguments, ranks=1):
    answer = results(f"solve {arguments}", ranks)
    assert answer["converged"] is True and answer["iterations"] > 0, answer
    return answer


def check_close(got, expected, tolerance):
    assert math.isclose(got, expected, rel_tol=tolerance), f"{got} is not {expected} within {tolerance}"


@functools.cache
def info():
    return results("info")


def skip(reason):
    print("skipped:", reason)
    sys.exit(77)


def skip_without_device():
    if BACKEND == "cuda" and not info()["devices"]:
        skip("this test needs a GPU, and none is visible")


def main(names):
    """Runs the test_ function that the first argument names, on the other arguments."""
    names[f"test_{sys.argv[1]}"](*sys.argv[2:])

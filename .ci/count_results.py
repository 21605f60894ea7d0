"""Adds up the results that ctest left in each build, and fails on a skip that expected-skips does not list.

Usage: count_results.py NAME=DIRECTORY...
"""

import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

WHOLE_TEST = "-"


def expected_skips() -> list[list[str]]:
    """The patterns of build, test and case that hold in this environment."""
    lines = Path(__file__).with_name("expected-skips").read_text().splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    return [row[:3] for row in rows if not any(os.environ.get(variable) for variable in row[3:])]


def skipped_cases(test: ElementTree.Element) -> list[str]:
    if test.get("status") in ("notrun", "disabled"):
        return [WHOLE_TEST]
    return sorted(set(re.findall(r"^\[  SKIPPED \] (\w+)$", test.findtext("system-out", ""), re.MULTILINE)))


def main(builds: list[str]) -> int:
    expected = expected_skips()
    passed = failed = skipped = 0
    for build, directory in (argument.split("=") for argument in builds):
        for test in ElementTree.parse(Path(directory, "results.xml")).iter("testcase"):
            skips = [(build, test.attrib["name"], case) for case in skipped_cases(test)]
            surprises = [skip for skip in skips if not any(all(map(fnmatchcase, skip, row)) for row in expected)]
            for skip in surprises:
                print("unexpected skip:", *skip)
            if surprises or test.get("status") == "fail":
                failed += 1
            elif test.get("status") == "run":
                passed += 1
            else:
                skipped += 1
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

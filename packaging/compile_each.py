"""compile_each.py BUILD: checks that each source file of the product compiles by itself.

The build compiles a folder as one file, where a file can lean on what its neighbours include or define.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def commands(build: Path) -> Iterator[list[str]]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        if unit.parent.name != "Unity":
            continue
        words = shlex.split(entry["command"])
        for source in re.findall(r'#include "(.*)"', unit.read_text()):
            if any(Path(source).resolve().is_relative_to(ROOT / part) for part in ("app", "core", "ui")):
                yield [*words[: words.index("-o")], "-fsyntax-only", source]


def main() -> int:
    build = Path(sys.argv[1])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        statuses = list(pool.map(lambda command: subprocess.call(command, cwd=build), commands(build)))
    print(f"{statuses.count(0)} of {len(statuses)} files compile by themselves.")
    return 1 if any(statuses) or not statuses else 0


if __name__ == "__main__":
    sys.exit(main())

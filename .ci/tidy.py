#!/usr/bin/env python3
"""tidy.py BUILD CLANG-TIDY: checks all the C++ of a finished build.

It checks each unit as the build compiles it, which in a unity build is a whole folder. A unit that has passed with the
same content is skipped.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weft" / "tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def read_inputs(build: Path) -> dict[Path, list[Path]]:
    """Map each source file to every file that the compiler read for it."""
    inputs = {}
    for record in output_of("ninja", "-C", str(build), "-t", "deps").split("\n\n"):
        files = [(build / line.strip()).resolve() for line in record.strip().splitlines()[1:] if "cmake_pch" not in line]
        if files:
            inputs[files[0]] = files
    return inputs


def is_written_by_hand(path: Path, build: Path) -> bool:
    return path.suffix == ".cc" and not path.is_relative_to(build)


def fingerprint(source: Path, command: str, inputs: list[Path], version: str) -> str:
    """The same in any checkout of the same content."""
    settings = [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
    digests = sorted(digest(path) for path in [*settings, *inputs] if path.parent.name != "Unity")
    return hashlib.sha256(b"".join([version.encode(), command.replace(str(ROOT), "").encode(), *digests])).hexdigest()


def check(tidy: str, build: Path, source: Path, mark: Path) -> bool:
    done = subprocess.run([tidy, "--quiet", "-p", str(build / "tidy"), str(source)], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        mark.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build, tidy = Path(sys.argv[1]).resolve(), sys.argv[2]
    inputs, version = read_inputs(build), output_of(tidy, "--version")
    PASSED.mkdir(parents=True, exist_ok=True)
    marks = {}
    entries = json.loads((build / "compile_commands.json").read_text())
    for entry in entries:
        entry["command"] = re.sub(r" -Winvalid-pch| -include \S+cmake_pch\S+", "", entry["command"])  # GCC's own format
        source = Path(entry["file"]).resolve()
        if any(is_written_by_hand(path, build) for path in inputs.get(source, [])):
            marks[source] = PASSED / fingerprint(source, entry["command"], inputs[source], version)
    checked = {path for source in marks for path in inputs[source]}
    unchecked = [name for name in output_of("git", "-C", str(ROOT), "ls-files", "*.cc").split() if ROOT / name not in checked]
    for name in unchecked:
        print(f"{name}: error: the build has not compiled this file, so it cannot be checked")
    (build / "tidy").mkdir(exist_ok=True)
    (build / "tidy" / "compile_commands.json").write_text(json.dumps(entries))
    due = [source for source, mark in marks.items() if not mark.exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faulty = list(pool.map(lambda source: check(tidy, build, source, marks[source]), due)).count(False)
    print(f"clang-tidy: {len(marks)} units, {len(marks) - len(due)} unchanged, {faulty} with findings")
    return 1 if faulty or unchecked else 0


if __name__ == "__main__":
    sys.exit(main())

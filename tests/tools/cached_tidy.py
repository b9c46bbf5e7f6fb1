#!/usr/bin/env python3
"""Run clang-tidy on the units that include the given files, unless they have passed before exactly as they are now.

A pass is an empty file in the user's cache folder. Its name is a hash of clang-tidy's version and options, the
.clang-tidy files, the compile command, and the contents of the source and of all that it includes. Paths count from
the project's root, so clones share their passes.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tracemend-dev/clang-tidy"
OPTIONS = ["--quiet", "--extra-arg=-w", "--extra-arg=-fno-caret-diagnostics"]
KEPT_SECONDS = 30 * 24 * 3600

Command = dict[str, str]  # an entry of compile_commands.json


def find_program(name: str) -> str | None:
    return shutil.which(f"{name}-14") or shutil.which(name)


def read_commands(build: Path) -> dict[Path, list[Command]]:
    """Each unit of the build, but for what protoc, moc and rcc have generated."""
    commands: dict[Path, list[Command]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(command["file"]).resolve()
        if unit.is_file() and (unit.parent.name == "Unity" or not unit.is_relative_to(build.resolve())):
            commands.setdefault(unit, []).append(command)
    return commands


def find_inputs(commands: list[Command], jobs: int) -> dict[Path, set[Path]]:
    """The files that each source's check reads. A source that cannot be scanned is left out."""
    scanner = find_program("clang-scan-deps")
    if not scanner:
        print("clang-scan-deps is not installed, so no pass is remembered")
        return {}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(commands, database)
        database.flush()
        scan = [scanner, f"--compilation-database={database.name}", f"-j={jobs}"]
        rules = subprocess.run(scan, capture_output=True, text=True).stdout

    # Each rule is a line of a makefile: the object, then the source, then the headers.
    inputs: dict[Path, set[Path]] = {}
    for rule in rules.replace("\\\n", " ").splitlines():
        files = [file_named(word) for word in re.findall(r"(?:\\ |\S)+", rule.partition(": ")[2])]
        if files and all(file.is_file() for file in set(files)):
            settings = [folder / ".clang-tidy" for folder in files[0].parents if folder.is_relative_to(ROOT)]
            inputs.setdefault(files[0], set()).update(files, filter(Path.is_file, settings))
    return inputs


@cache
def file_named(word: str) -> Path:
    return Path(word.replace("\\ ", " ")).resolve()


def without_root(text: str) -> str:
    return text.replace(str(ROOT), "")


@cache
def fingerprint(file: Path) -> str:
    return f"{without_root(str(file))} {hashlib.sha256(file.read_bytes()).hexdigest()}"


def pass_file(version: str, commands: list[Command], inputs: set[Path]) -> Path:
    lines = [version, *OPTIONS, *(without_root(command["command"]) for command in commands)]
    lines += sorted(map(fingerprint, inputs))
    return PASSES / hashlib.sha256("\n".join(lines).encode()).hexdigest()


def remember(file: Path) -> None:
    with suppress(OSError):  # a cache that cannot be written only costs time
        PASSES.mkdir(parents=True, exist_ok=True)
        file.touch()


def forget_unused_passes() -> None:
    with suppress(OSError):
        for file in PASSES.iterdir():
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()


def check_all(tidy: str, build: Path, files: list[Path], jobs: int) -> bool:
    began = time.time()
    about = subprocess.run([tidy, "--version"], capture_output=True, text=True, check=True).stdout
    version = " ".join(line for line in about.splitlines() if "version" in line)  # other lines name the processor
    commands = read_commands(build)
    inputs = find_inputs([command for each in commands.values() for command in each], jobs)
    sources = [unit for unit in commands if unit not in inputs or not inputs[unit].isdisjoint(files)]
    passes = {source: pass_file(version, commands[source], inputs[source]) for source in sources if source in inputs}

    def check(source: Path) -> bool:
        done = subprocess.run([tidy, "-p", str(build), *OPTIONS, str(source)], capture_output=True, text=True)
        print(done.stdout + done.stderr, end="", flush=True)
        if done.returncode != 0:
            return False
        # If a file was edited meanwhile, what passed may not be what was hashed.
        if source in passes and all(file.exists() and file.stat().st_mtime < began for file in inputs[source]):
            remember(passes[source])
        return True

    due = []
    for source in sources:
        if source in passes and passes[source].exists():
            remember(passes[source])
        else:
            due.append(source)
    forget_unused_passes()
    print(f"running clang-tidy on {len(due)} of {len(sources)} units; the others have passed as they are", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(check, due))
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    tidy = find_program("clang-tidy")
    if not tidy:
        sys.exit("clang-tidy is not installed")
    passed = check_all(tidy, options.build, [source.resolve() for source in options.sources], options.jobs)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()

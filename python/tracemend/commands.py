"""Functions that run a command of ``tracemend-cli`` and return its report. Each keyword is the option of that name."""

from __future__ import annotations

import json
import os
import subprocess
import warnings
from collections.abc import Iterable
from typing import Any, Literal, Union, cast

from . import program
from .report import Collectives, Comparison, Report

PathName = Union[str, "os.PathLike[str]"]
Inputs = Union[PathName, Iterable[PathName]]
Rules = Union[str, Iterable[str]]

_ERRORS_REMAIN = 1


class TracemendError(Exception):
    """The input is unusable, an output cannot be written, or an argument is wrong."""


class ErrorsRemain(TracemendError):
    """The traces have errors, so no ET was written. ``report`` lists them."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)  # so that it survives the way back from a worker process
        self.report = report

    def __str__(self) -> str:
        problems = self.report["problems"] + [each for rank in self.report["ranks"] for each in rank["problems"]]
        errors = [f"{each['kind']}: {each['message']}" for each in problems if each["severity"] == "error"]
        return "\n".join(["no ET was written, because these errors remain:", *errors])


def check(
    inputs: Inputs,
    *,
    fix: Literal["auto"] | None = None,
    repairs: PathName | None = None,
    save_repairs: PathName | None = None,
    annotation: str | None = None,
    iterations: int | str | None = None,
    rank: int | None = None,
    communication: Rules = (),
    scale: Rules = (),
    target: Literal["chakra", "astra-sim"] | None = None,
    host: Literal["keep", "drop"] | None = None,
    fill_ranks: bool = False,
    world_size: int | None = None,
    repeat: int | None = None,
    gpus_per_node: int | None = None,
    whole: bool = False,
    threads: int | None = None,
) -> Report:
    """Links the traces and returns the report, also if it lists errors."""
    report, _ = _run("check", **locals())
    return cast(Report, report)


def export(
    inputs: Inputs,
    output: PathName,
    *,
    fix: Literal["auto"] | None = None,
    repairs: PathName | None = None,
    save_repairs: PathName | None = None,
    annotation: str | None = None,
    iterations: int | str | None = None,
    rank: int | None = None,
    communication: Rules = (),
    scale: Rules = (),
    target: Literal["chakra", "astra-sim"] | None = None,
    host: Literal["keep", "drop"] | None = None,
    fill_ranks: bool = False,
    world_size: int | None = None,
    repeat: int | None = None,
    gpus_per_node: int | None = None,
    whole: bool = False,
    threads: int | None = None,
) -> Report:
    """Writes ``<output>.<rank>.et`` and returns the report. Raises :class:`ErrorsRemain` if errors prevent that."""
    report, status = _run("export", **locals())
    if status == _ERRORS_REMAIN:
        raise ErrorsRemain(report)
    return cast(Report, report)


def collectives(
    inputs: Inputs,
    *,
    fix: Literal["auto"] | None = None,
    repairs: PathName | None = None,
    annotation: str | None = None,
    iterations: int | str | None = None,
    rank: int | None = None,
    communication: Rules = (),
    scale: Rules = (),
    threads: int | None = None,
) -> Collectives:
    """Lists each transfer, with who waited for whom. Warns if the list is incomplete or the traces have errors."""
    report, _ = _run("collectives", **locals())
    return cast(Collectives, report)


def diff(
    first: PathName,
    second: PathName | None = None,
    *,
    rank: int | None = None,
    iterations: int | str | None = None,
    with_rank: int | None = None,
    with_iterations: int | str | None = None,
    annotation: str | None = None,
    fix: Literal["auto"] | None = None,
    whole: bool = False,
    threads: int | None = None,
) -> Comparison:
    """Compares one step of two runs, two ranks or two iterations. Without ``second``, ``first`` is on both sides."""
    options = {name: value for name, value in locals().items() if name not in ("first", "second")}
    report, _ = _run("diff", [first] if second is None else [first, second], **options)
    return cast(Comparison, report)


def _texts(value: Any) -> list[str]:
    """One value or several, as words of a command line."""
    values = [value] if isinstance(value, (str, int, os.PathLike)) else value
    return [os.fspath(each) if isinstance(each, os.PathLike) else str(each) for each in values]


def _run(command: str, inputs: Inputs, **options: Any) -> tuple[Any, int]:
    """Returns the report and the exit status."""
    arguments = [str(program.PROGRAM), command, "--json"]
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(option)
        elif value is not None and value is not False:
            for text in _texts(value):
                arguments += [option, text]
    arguments += ["--", *_texts(inputs)]

    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", errors="replace")
    remarks = done.stderr.strip()
    if done.returncode not in (0, _ERRORS_REMAIN) or not done.stdout:
        raise TracemendError(remarks or f"tracemend-cli ended with status {done.returncode}")
    if remarks:
        warnings.warn(remarks, stacklevel=3)
    return json.loads(done.stdout), done.returncode

#!/usr/bin/env python3
"""Write a benchmark pair of any size by repeating a real three-step ResNet capture.

    repeat_pair.py COPIES FOLDER

One copy is 21.7 MB: 14,389 host operators and 3,774 device ops. 50 copies make 1.1 GB, 600 make 13 GB.
The text keeps its producers' layout and order, so the device trace is not ordered by time. Ids, tensor ids and times
move with each copy, and the two runs of the corpus's resnet-two-runs are renumbered into one, so that every
operator links.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from chakra_et import read_bytes

SOURCE = Path(__file__).resolve().parents[3] / "shared/traces/public/resnet-two-runs"
HOST_PID, DEVICE_PID = "2254958", "2910249"
ID_STRIDE, CORRELATION_STRIDE, MICROS_STRIDE, STEPS = 100_000, 200_000, 700_000, 3

Rule = Callable[[str, int], tuple[int, int]]  # (text before a number, the number) -> (first value, stride)


def template(text: str, prefixes: str, rule: Rule) -> Callable[[int], str]:
    """Return a function that renders copy n, with each number after one of the prefixes moved on."""
    numbers: list[tuple[int, int]] = []

    def slot(match: re.Match[str]) -> str:
        numbers.append(rule(match[1], int(match[2])))
        return match[1] + "%d"

    body = re.sub(rf"({prefixes})(\d+)", slot, text.replace("%", "%%"))
    return lambda copy: body % tuple(first + stride * copy for first, stride in numbers)


def write(path: Path, head: str, once: list[str], parts: list[Callable[[int], str]], copies: int, tail: str) -> None:
    """Write all copies of the first part, then all of the second, and so on."""
    with path.open("w") as file:
        file.write(head + "".join(record + "," for record in once))
        for number, render in enumerate(parts):
            for copy in range(copies):
                file.write(("," if number or copy else "") + render(copy))
        file.write(tail)


def section(record: str) -> str:
    """Kineto writes each thread's operators, then the calls and device ops, then the annotations of the device."""
    category = re.search(r'"cat": "([^"]*)', record)[1]
    if category in ("cpu_op", "user_annotation", "fwdbwd"):
        return re.search(r'"tid": (\d+)', record)[1]
    return category if category == "gpu_user_annotation" else "device"


def write_host(path: Path, copies: int) -> None:
    text = read_bytes(SOURCE / "host.json.gz").decode().replace(HOST_PID, DEVICE_PID, 1)
    records = re.findall(r"\n    \{\n.*?\n    \}", text, re.S)
    roots = [record for record in records if '"[pytorch|' in record]
    fixed = {0, *(int(re.search(r"\d+", root)[0]) for root in roots)}
    once = roots + [record for record in records if "process_group:init" in record]

    def rule(prefix: str, number: int) -> tuple[int, int]:
        if prefix.endswith("#"):
            return number, STEPS
        is_counter = "rf_id" in prefix or "seq_id" in prefix
        return number, 0 if number in fixed and not is_counter else ID_STRIDE

    tensor = r"\[(?=\d+,\d+,\d+,\d+,\d+,\")"
    prefixes = (
        rf'"id": |"ctrl_deps": |"(?:rf_id|seq_id|fw_parent)", "type": "u?int64", "value": |ProfilerStep#|{tensor}'
    )
    render = template(",".join(record for record in records if record not in once), prefixes, rule)
    write(path, text[: text.index(records[0])], once, [render], copies, text[text.rindex("\n  ]") :])


def write_device(path: Path, copies: int) -> None:
    text = read_bytes(SOURCE / "device.json.gz").decode()
    begin, end = text.index('"traceEvents": [') + len('"traceEvents": ['), text.rindex("\n  }") + len("\n  }")
    records = re.findall(r"\n  \{\n.*?\n  \}", text[begin:end], re.S)
    once = [record for record in records if re.search(r'"ph": "[Mi]"|"cat": "Trace"', record)]

    def rule(prefix: str, number: int) -> tuple[int, int]:
        if "Record function id" in prefix:  # the host run spent id 2 on process_group:init
            return number + (number > 1), ID_STRIDE
        strides = {
            '"ts": ': MICROS_STRIDE,
            "ProfilerStep#": STEPS,
            '"correlation": ': CORRELATION_STRIDE,
            '"id": ': CORRELATION_STRIDE,
        }
        return number, strides.get(prefix, ID_STRIDE)

    def extend(record: str) -> str:
        """Make the declared capture window cover all copies."""
        key = "dur" if '"cat": "Trace"' in record else "ts" if "Record Window End" in record else None
        later = MICROS_STRIDE * (copies - 1)
        return re.sub(rf'("{key}": )(\d+)', lambda m: f"{m[1]}{int(m[2]) + later}", record) if key else record

    prefixes = r'"(?:ts|id|correlation|External id|Record function id|Ev Idx|Sequence number)": |ProfilerStep#'
    sections: dict[str, list[str]] = {}
    for record in records:
        if record not in once:
            sections.setdefault(section(record), []).append(record)
    parts = [template(",".join(each), prefixes, rule) for each in sections.values()]
    write(path, text[:begin], [extend(record) for record in once], parts, copies, text[end:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("copies", type=int)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    write_host(args.folder / "host.json", args.copies)
    write_device(args.folder / "device.json", args.copies)


if __name__ == "__main__":
    main()

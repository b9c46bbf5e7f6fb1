#!/usr/bin/env python3
"""Check exported Chakra ETs against the contract in docs/formats.md, using none of the product's code.

    check_et.py out.0.et --device device.json.gz    one rank, against what was measured
    check_et.py out.*.et --astra-sim                all ranks, against ASTRA-sim's rules

Prints figures, then a FAIL line for each broken rule. Exits 1 if there is one.
"""

from __future__ import annotations

import argparse
import bisect
import heapq
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import chakra_et as et
from chakra_et import Node

HOST_CATEGORIES = {"cpu_op", "user_annotation", "Operator", "User"}
CALL_CATEGORIES = {"cuda_runtime", "cuda_driver", "Runtime"}
DEVICE_CATEGORIES = {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"}
CLOCK_SKEW_US = 50
DRIFT_FACTOR = 2.5  # any one node may replay this many tolerances of the span from its measured start
STAND_INS = {"estimated", "edited", "adapted"}
ORIGINS = {"root", "gap", "continued", "backlog", "placeholder", "untimed"} | STAND_INS
SIMULATED_COLLECTIVES = {0, 2, 5, 6, 7}
REQUIRED_ATTRS = {
    et.COLLECTIVE: {"comm_type": et.INT64, "comm_size": et.INT64},
    et.SEND: {"comm_size": et.INT64, "comm_dst": et.INT32, "comm_tag": et.INT32},
    et.RECV: {"comm_size": et.INT64, "comm_src": et.INT32, "comm_tag": et.INT32},
}

Faults = dict[str, list[str]]  # broken rule -> its examples


@dataclass(frozen=True)
class Event:
    name: str
    start: Decimal
    end: Decimal
    lane: str
    correlation: int | None


def label(node: Node) -> str:
    return f"node {node.id} ({node.name[:50]})"


def check_structure(nodes: list[Node], faults: Faults) -> None:
    """Dependencies that all point back in the file also prove that there is no cycle."""
    if not nodes:
        faults["the file has no nodes"].append("")
    seen: set[int] = set()
    previous = -1
    for node in nodes:
        if node.id <= previous:
            faults["ids do not ascend"].append(label(node))
        if not node.deps <= seen:
            faults["a dependency is not an earlier node"].append(label(node))
        if any(len(set(deps)) < len(deps) for deps in (node.data_deps, node.ctrl_deps)):
            faults["a dependency is repeated"].append(label(node))
        if node.type == et.INVALID:
            faults["a node has no type"].append(label(node))
        if not node.measured and node.attrs["origin"] not in ORIGINS:
            faults["`origin` is none of the design's"].append(label(node))
        for name, number in {"is_cpu_op": et.BOOL, **REQUIRED_ATTRS.get(node.type, {})}.items():
            if node.attr_fields.get(name) != number:
                faults[f"{name} is absent or has the wrong type"].append(label(node))
        seen.add(node.id)
        previous = node.id


def finish_times(nodes: list[Node], is_free: Callable[[Node], bool] = lambda node: False) -> dict[int, int]:
    """In microseconds, by data_deps: resources are unlimited, so the edges say it all."""
    finish: dict[int, int] = {}
    for node in nodes:
        ready = max((finish.get(dep, 0) for dep in node.data_deps), default=0)
        finish[node.id] = ready + (0 if is_free(node) else node.duration)
    return finish


def replay(nodes: list[Node], is_free: Callable[[Node], bool] = lambda node: False) -> int:
    return max(finish_times(nodes, is_free).values(), default=0)


def replay_like_astra_sim(nodes: list[Node]) -> int:
    """One CPU node, one compute node and one collective or send at a time, lowest id first."""
    by_id = {node.id: node for node in nodes}
    waiting = {node.id: len(node.deps & by_id.keys()) for node in nodes}
    children = defaultdict(list)
    for node in nodes:
        for dep in node.deps:
            children[dep].append(node.id)
    ready: dict[str, list[int]] = defaultdict(list)
    running: list[tuple[int, int, str]] = []

    def release(node: Node) -> None:
        unit = {et.COLLECTIVE: "comm", et.SEND: "comm", et.RECV: f"recv {node.id}"}.get(node.type, "compute")
        heapq.heappush(ready[unit if node.on_device else "cpu"], node.id)

    for node in nodes:
        if not waiting[node.id]:
            release(node)
    now = 0
    while ready or running:
        for unit in ready.keys() - {unit for _, _, unit in running}:
            first = heapq.heappop(ready[unit])
            heapq.heappush(running, (now + by_id[first].duration, first, unit))
            if not ready[unit]:
                del ready[unit]
        now, done, _ = heapq.heappop(running)
        for child in children[done]:
            waiting[child] -= 1
            if not waiting[child]:
                release(by_id[child])
    return now


class DeviceTrace:
    def __init__(self, path: str) -> None:
        trace = et.read_json(path)
        events = trace["traceEvents"] if isinstance(trace, dict) else trace
        self.host_ops = self._select(events, HOST_CATEGORIES, lambda e: str(e["tid"]))
        self.device_ops = self._select(events, DEVICE_CATEGORIES, lambda e: f"{e['pid']}/{e['args'].get('stream')}")
        self.launches = {e.correlation: e for e in self._select(events, CALL_CATEGORIES, lambda e: str(e["tid"]))}
        self._starts = [op.start for op in self.host_ops]
        self._edges = sorted(t for e in (*self.host_ops, *self.launches.values()) for t in (e.start, e.end))
        self._reach = self.host_ops[:1] and [self.host_ops[0].end]  # the latest end so far
        for op in self.host_ops[1:]:
            self._reach.append(max(self._reach[-1], op.end))

    @staticmethod
    def _select(events: list[dict], categories: set[str], lane: Callable[[dict], str]) -> list[Event]:
        chosen = []
        for e in events:
            if e.get("ph") == "X" and e.get("cat") in categories:
                start = Decimal(e["ts"])
                correlation = e.get("args", {}).get("correlation")
                chosen.append(Event(e["name"], start, start + Decimal(e["dur"]), lane(e), correlation))
        return sorted(chosen, key=lambda e: (e.start, -e.end))

    def is_undisturbed(self, op: Event) -> bool:
        """Whether no other operator or call, on any thread, begins or ends during this one."""
        return bisect.bisect_right(self._edges, op.end) - bisect.bisect_left(self._edges, op.start) == 2

    def launchers(self, call: Event) -> list[Event]:
        """The innermost operator around a runtime call; several where a whole-microsecond clock ties."""
        found = []
        for index in range(bisect.bisect_right(self._starts, call.start) - 1, -1, -1):
            if self._reach[index] < call.end - 1:
                break
            op = self.host_ops[index]
            if op.lane == call.lane and op.end >= max(call.start, call.end - 1):
                found.append(op)
                if op.start < call.start and op.end > call.end:
                    break
        return found


def match_events(nodes: list[Node], trace: DeviceTrace, faults: Faults) -> dict[int, Event]:
    """Pair each measured node with the event of its name and start time."""
    pool = defaultdict(list)
    for on_device, events in ((False, trace.host_ops), (True, trace.device_ops)):
        for event in events:
            pool[on_device, event.name, int(event.start), event.correlation if on_device else None].append(event)
    matched = {}
    for node in nodes:
        if node.measured:
            correlation = node.attrs.get("correlation") if node.on_device else None
            events = pool[node.on_device, node.name, node.start, correlation]
            if events:
                matched[node.id] = events.pop(0)
            else:
                faults["a node without `origin` matches no event's name, start and correlation"].append(label(node))
    return matched


def check_host_nodes(nodes: list[Node], matched: dict[int, Event], trace: DeviceTrace, faults: Faults) -> None:
    open_ops: dict[str, list[Event]] = defaultdict(list)
    host_nodes = [node for node in nodes if not node.on_device and node.id in matched]
    for node in sorted(host_nodes, key=lambda n: (matched[n.id].start, -matched[n.id].end)):
        op = matched[node.id]
        excess = node.duration - (op.end - op.start)
        if excess > 1 or (excess < -1 and trace.is_undisturbed(op)):
            faults["a host duration is not the operator's own time"].append(label(node))
        around = open_ops[op.lane]
        while around and around[-1].end < op.end:
            around.pop()
        if around and around[-1].start < op.start and op.end < around[-1].end:  # no tie leaves it in doubt
            parents = [matched.get(dep) for dep in node.ctrl_deps]  # Gloo's may end first, or be on another thread
            if not any(not p or p.lane != op.lane or p.start <= op.start <= p.end for p in parents):
                faults["an operator's ctrl_deps is no operator around it"].append(label(node))
        around.append(op)


def follows(node: Node, previous: int, by_id: dict[int, Node]) -> bool:
    """Whether `previous` is in data_deps, directly or behind device nodes that carry an `origin`."""
    pending, seen = list(node.data_deps), set()
    while pending and previous not in pending:
        dep = by_id.get(pending.pop())
        if dep and dep.on_device and not dep.measured and dep.id not in seen:
            seen.add(dep.id)
            pending += dep.data_deps
    return bool(pending)


def check_device_nodes(nodes: list[Node], matched: dict[int, Event], trace: DeviceTrace, faults: Faults) -> None:
    by_id = {node.id: node for node in nodes}
    last_in_stream: dict[str, int] = {}
    busy_until: dict[str, Decimal] = {}
    lost = Decimal(0)
    device_nodes = [node for node in nodes if node.on_device and node.id in matched]
    for node in sorted(device_nodes, key=lambda n: (matched[n.id].start, n.id)):
        event = matched[node.id]
        free = busy_until.get(event.lane, event.start)
        busy_until[event.lane] = max(free, event.end)
        whole, after_overlap = event.end - event.start, max(event.end - max(event.start, free), Decimal(0))
        missing = min(whole - node.duration, after_overlap - node.duration, key=abs)
        lost += missing
        if abs(missing) > 1:
            faults["a device duration is over 1 us from the measured one, whole or less its overlap"].append(
                label(node)
            )
        previous = last_in_stream.get(event.lane)
        if previous is not None and not follows(node, previous, by_id):
            faults["a device op does not depend on the one before it in its stream"].append(label(node))
        last_in_stream[event.lane] = node.id
        call = trace.launches.get(event.correlation)
        launchers = trace.launchers(call) if call else []
        if launchers and not any(matched.get(dep) in launchers for dep in node.ctrl_deps):
            faults["a device op's ctrl_deps is not the innermost operator around its launch"].append(label(node))
    if abs(lost) > len(last_in_stream) + 0.1 * len(device_nodes):
        faults["device durations do not carry their rounding remainder"].append(f"{lost:.0f} us lost")
    for node in nodes:
        for dep in node.deps:
            if node.id in matched and dep in matched and by_id[dep].on_device:
                before, after = matched[dep], matched[node.id]
                if before.lane != after.lane and before.end > after.start + CLOCK_SKEW_US:
                    faults["a node waits for device work that had not ended when it began"].append(label(node))


def check_against_trace(nodes: list[Node], trace: DeviceTrace, tolerance: float, faults: Faults) -> dict[str, float]:
    matched = match_events(nodes, trace, faults)
    check_host_nodes(nodes, matched, trace, faults)
    check_device_nodes(nodes, matched, trace, faults)
    host = [matched[node.id] for node in nodes if node.id in matched and not node.on_device]
    if not host:
        faults["no host operator carries a measured time"].append("")
        return {}
    begin, end = min(op.start for op in host), max(op.end for op in host)

    exported = Counter(matched.values())
    stand_ins = Counter(n.attrs.get("correlation") for n in nodes if n.on_device and n.attrs.get("origin") in STAND_INS)
    unsized = sum("comm_incomplete" in node.attrs for node in nodes if node.on_device)
    if stand_ins.total() - unsized > 1 + 0.1 * (len(matched) - len(host)):
        faults["over 10% of the device ops carry an `origin`"].append(str(stand_ins.total()))
    for event in trace.device_ops:
        call = trace.launches.get(event.correlation)
        if call and begin <= call.start < end and not exported[event]:
            stand_ins[event.correlation] -= 1
            if stand_ins[event.correlation] < 0:
                faults["device work launched inside the exported window is missing"].append(event.name[:50])
    inside = [op for op in trace.host_ops if begin <= op.start and op.end <= end]
    if len(host) < 0.98 * len(inside):
        faults["over 2% of the window's host operators are missing"].append(f"{len(host)} of {len(inside)}")

    span = float(max(event.end for event in matched.values()) - begin) or 1.0
    error = replay(nodes) / span - 1
    if abs(error) > tolerance:
        faults[f"the replay is over {tolerance:.0%} from the measured span"].append(f"{error:+.1%}")
    finish = finish_times(nodes)
    for node in nodes:
        if any(finish.get(dep, 0) > finish[node.id] - node.duration for dep in node.ctrl_deps):
            faults["data_deps alone lets a node start before its ctrl_deps end"].append(label(node))
    drifts = [(finish[n.id] - n.duration - float(matched[n.id].start - begin), n) for n in nodes if n.id in matched]
    drift, worst = max(drifts, key=lambda pair: abs(pair[0]))
    if abs(drift) > DRIFT_FACTOR * tolerance * span:
        faults["a node replays far from its measured start"].append(f"{label(worst)}, {drift / span:+.1%} of the span")
    return {
        "first_host_op_us": int(begin),
        "host_ops_in_trace": len(trace.host_ops),
        "measured_host_ops": len(host),
        "measured_device_ops": len(matched) - len(host),
        "measured_us": round(span),
        "replay_error": round(error, 4),
        "worst_drift": round(drift / span, 4),
        "replay_error_like_astra_sim": round(replay_like_astra_sim(nodes) / span - 1, 4),
        "replay_share_with_free_device": round(replay(nodes, lambda node: node.on_device) / span, 3),
        "replay_share_with_free_network": round(replay(nodes, lambda node: node.type in REQUIRED_ATTRS) / span, 3),
    }


def check_progress(ranks: dict[int, list[Node]], groups: dict[str, list[int]], faults: Faults) -> None:
    """Run all ranks with no clock: a receive needs its send, a collective needs every member to arrive."""
    arrived: set[tuple] = set()
    needs: dict[tuple[int, int], list[tuple]] = {}
    gives: dict[tuple[int, int], tuple] = {}
    for rank, nodes in ranks.items():
        turns: Counter = Counter()
        for node in (node for node in nodes if node.type in REQUIRED_ATTRS):
            if node.type == et.COLLECTIVE:
                channel = node.attrs.get("pg_name") or "0"
                peers = groups.get(channel, ranks)
            elif node.type == et.SEND:
                channel, peers = (rank, node.attrs.get("comm_dst"), node.attrs.get("comm_tag")), []
            else:
                peers = [node.attrs.get("comm_src")]
                channel = (*peers, rank, node.attrs.get("comm_tag"))
            turns[channel] += 1
            gives[rank, node.id] = (channel, turns[channel], rank)
            needs[rank, node.id] = [(channel, turns[channel], peer) for peer in peers]
    left = {rank: list(nodes) for rank, nodes in ranks.items()}
    done: dict[int, set[int]] = {rank: set() for rank in ranks}
    progress = None
    while progress != (progress := len(arrived) + sum(map(len, done.values()))):
        for rank, nodes in left.items():
            for node in nodes:
                if node.deps <= done[rank]:
                    arrived.add(gives.get((rank, node.id), ()))
                    if arrived.issuperset(needs.get((rank, node.id), ())):
                        done[rank].add(node.id)
            nodes[:] = [node for node in nodes if node.id not in done[rank]]
    for rank, nodes in left.items():
        if nodes:
            faults["the ranks deadlock"].append(f"rank {rank}, {label(nodes[0])}")


def check_group_order(nodes: list[Node], faults: Faults) -> None:
    """Collectives pair by the order of issue, which only an edge makes the same on every rank."""
    after: dict[str, set[int]] = {}  # by group: its latest collective, and all that depends on that
    for node in nodes:
        for later in after.values():
            if not later.isdisjoint(node.data_deps):
                later.add(node.id)
        if node.type == et.COLLECTIVE:
            group = node.attrs.get("pg_name") or "0"
            if group in after and node.id not in after[group]:
                faults["a collective does not depend on the one before it in its group"].append(label(node))
            after[group] = {node.id}


def check_astra_sim(ranks: dict[int, list[Node]], groups: dict[str, list[int]], faults: Faults) -> None:
    """The ways in which ASTRA-sim aborts or stalls."""
    if len(ranks) < 2 or sorted(ranks) != list(range(len(ranks))):
        faults["the files are not ranks 0 to N-1, with N at least 2"].append(str(sorted(ranks)))
    if any(not key.isdecimal() or not set(members) <= ranks.keys() for key, members in groups.items()):
        faults["a group's name is not a number, or a member has no file"].append(str(groups)[:80])
    if "0" in groups or any(len(members) < 2 for members in groups.values()):
        faults['the group file has key "0" or a group of one'].append(str(groups)[:80])
    sequences: dict[str, dict[int, list]] = defaultdict(lambda: defaultdict(list))
    unpaired: Counter = Counter()
    check_progress(ranks, groups, faults)
    for rank, nodes in ranks.items():
        check_group_order(nodes, faults)
        awaited = {dep for node in nodes for dep in node.data_deps}
        for node in nodes:
            size, group = node.attrs.get("comm_size", 0), node.attrs.get("pg_name") or "0"
            if node.type not in (et.COMPUTE, *REQUIRED_ATTRS):
                faults["a METADATA or memory node aborts the simulator"].append(label(node))
            if node.type not in REQUIRED_ATTRS:
                continue
            if node.type != et.COLLECTIVE:
                own_side = node.attrs.get("comm_src" if node.type == et.SEND else "comm_dst", rank)
                if own_side != rank or node.id not in awaited:
                    faults["a send or receive names another rank as its own, or nothing follows it"].append(label(node))
            too_small = not isinstance(size, int) or size < 4
            if not node.on_device or too_small or (group != "0" and rank not in groups.get(group, ())):
                faults["communication is on the CPU, under 4 bytes or outside the rank's groups"].append(label(node))
            if node.type == et.COLLECTIVE:
                if node.attrs.get("comm_type") not in SIMULATED_COLLECTIVES:
                    faults["a collective's type is not simulated"].append(label(node))
                sequences[group][rank].append((node.attrs.get("comm_type"), size))
            elif node.type == et.SEND:
                unpaired[rank, node.attrs.get("comm_dst"), node.attrs.get("comm_tag"), size] += 1
            else:
                unpaired[node.attrs.get("comm_src"), rank, node.attrs.get("comm_tag"), size] -= 1
    for group, by_rank in sequences.items():
        if len({tuple(by_rank[rank]) for rank in groups.get(group, ranks)}) > 1:
            faults["ranks differ in the order, type or size of a group's collectives"].append(f"group {group}")
    for key in (key for key, count in unpaired.items() if count):
        faults["a send and a receive do not pair by (source, destination, tag, size)"].append(str(key))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", metavar="ET")
    parser.add_argument("--device", help="the valid device trace that the one ET was made from")
    parser.add_argument("--tolerance", type=float, default=0.02, help="replay error allowed (default 0.02)")
    parser.add_argument("--astra-sim", action="store_true", help="also reads PREFIX.groups.json where it exists")
    args = parser.parse_args()
    if args.device and len(args.files) > 1:
        parser.error("--device goes with one ET")

    faults: Faults = defaultdict(list)
    try:
        traces = {path: et.read_et(path) for path in args.files}
        device = DeviceTrace(args.device) if args.device else None
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError) as error:
        parser.error(f"cannot read an ET or the device trace: {error!r}")
    for path, nodes in traces.items():
        check_structure(nodes, faults)
        figures = {"file": Path(path).name, "nodes": len(nodes), "replay_us": replay(nodes)}
        figures["origins"] = Counter(node.attrs["origin"] for node in nodes if not node.measured)
        collectives = [node.attrs for node in nodes if node.type == et.COLLECTIVE]
        figures["collectives"] = [(attrs.get("comm_type"), attrs.get("comm_size")) for attrs in collectives]
        figures["sends"] = [(n.attrs.get("comm_dst"), n.attrs.get("comm_size")) for n in nodes if n.type == et.SEND]
        if device:
            figures |= check_against_trace(nodes, device, args.tolerance, faults)
        print(json.dumps(figures, default=repr))
    if args.astra_sim:
        names = [re.fullmatch(r"(.*)\.(\d+)\.et", path) for path in args.files]
        if not all(names):
            parser.error("--astra-sim needs files named PREFIX.RANK.et")
        for path in args.files:
            if Path(path).read_bytes()[:2] == b"\x1f\x8b":
                faults["the simulator cannot read gzip"].append(path)
        group_file = Path(f"{names[0][1]}.groups.json")
        groups = json.loads(group_file.read_text()) if group_file.exists() else {}
        check_astra_sim({int(name[2]): traces[name[0]] for name in names}, groups, faults)
    for rule, examples in faults.items():
        print(f"FAIL {rule}: {len(examples)} time(s), first {examples[0]}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

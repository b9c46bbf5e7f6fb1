"""The types of the reports. The manual's page on formats explains each key."""

from __future__ import annotations

from typing import Any, Literal, TypedDict


class Problem(TypedDict):
    kind: str
    severity: Literal["error", "warning"]
    count: int
    message: str
    suggestion: str
    automatic: bool
    advice: str
    locations: list[dict[str, Any]]


class Iteration(TypedDict):
    name: str
    partial: bool
    unusual: bool
    kept: bool
    read: bool
    host_ops: int
    device_ops: int
    replay: dict[str, Any] | None


class Rank(TypedDict):
    rank: int
    files: list[str]
    nodes: int
    host_ops: int
    linked_host_ops: int
    device_ops: int
    linked_device_ops: int
    annotation: str
    iterations: list[Iteration]
    iterations_read: list[int] | None
    problems: list[Problem]
    books: dict[str, dict[str, Any]]
    replay: dict[str, Any] | None


class _AfterExport(TypedDict, total=False):
    costs: dict[str, float]
    simulator: dict[str, Any]
    simulator_flags: str


class Report(_AfterExport):
    format: int
    problems: list[Problem]
    ranks: list[Rank]
    step: dict[str, Any] | None
    together: dict[str, Any] | None
    notes: list[str]
    caveats: list[str]
    repairs: list[dict[str, Any]]
    adaptations: list[dict[str, Any]]
    written: list[str]


class Transfer(TypedDict):
    group: str | None
    type: str
    bytes: int | None
    ranks: list[int]
    wait_us: list[float | None]
    last_rank: int | None
    transfer_us: float | None
    end_us: float | None
    replayed_end_us: float | None


class Collectives(TypedDict):
    format: int
    together: dict[str, Any] | None
    collectives: list[Transfer]


class OperatorChange(TypedDict):
    name: str
    count: list[float]
    host_us: list[float]
    device_us: list[float]


class Comparison(TypedDict):
    format: int
    step_us: list[float]
    parts: dict[str, list[float]]
    operators: list[OperatorChange]

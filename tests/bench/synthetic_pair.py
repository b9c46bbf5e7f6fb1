"""A synthetic pair of any size, for a benchmark with no public ResNet capture at hand.

The project's own recordings are from a CPU, and the benchmark needs kernels. So this writes data-parallel training of
a convolutional network, with about as many operators, kernels and bytes in a copy as that capture has, and in the
layout of PyTorch's files.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO

PID = 4100
STEPS, LAYERS, LAYERS_A_BUCKET = 3, 210, 30
MAIN, AUTOGRAD = 1, 2
COMPUTE_STREAM, COMMUNICATION_STREAM = 7, 20
PROCESS_ID, THREAD_IDS = 1, {MAIN: 2, AUTOGRAD: 3}
ALL_REDUCE = ', "Collective name": "allreduce", "dtype": "Float", "In msg nelems": 262144, "Process Group Name": "0"'


def tensors(first_id: int, number: int) -> str:
    values = ",".join(f'[{first_id + nth},{first_id},0,802816,4,"cuda:0"]' for nth in range(number))
    shapes = ",".join(["[16,256,14,14]"] * number)
    types = ",".join(['"Tensor(float)"'] * number)
    return f'{{"values": [{values}], "shapes": [{shapes}], "types": [{types}]}}'


def host_record(node_id: int, name: str, parent: int, thread: int, record_id: int = 0) -> str:
    is_aten = name.startswith("aten::")
    numbers = {"rf_id": record_id, "fw_parent": 0, "seq_id": -1, "scope": 0, "tid": thread, "fw_tid": 0}
    attributes = [f'{{"name": "{key}", "type": "int64", "value": {value}}}' for key, value in numbers.items()]
    schema = f"{name}(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor" if is_aten else ""
    attributes.append(f'{{"name": "op_schema", "type": "string", "value": "{schema}"}}')
    return (
        f'\n    {{\n      "id": {node_id}, "name": "{name}", "ctrl_deps": {parent},\n'
        f'      "inputs": {tensors(node_id, 3 if is_aten else 0)},\n'
        f'      "outputs": {tensors(node_id + 3, 1 if is_aten else 0)},\n'
        f'      "attrs": [{", ".join(attributes)}]\n    }}'
    )


class Recorder:
    """Writes the records of both traces as a program runs. Times are in microseconds."""

    def __init__(self, host: TextIO, device: TextIO) -> None:
        self.host = host
        self.device = device
        self.now = 1_700_000_000_000_000
        self.thread = MAIN
        self.open_ids = {thread: [root] for thread, root in THREAD_IDS.items()}
        self.free_at = {COMPUTE_STREAM: 0, COMMUNICATION_STREAM: 0}
        self.ids = count(10)
        self.correlations = count(1_000_000_000)

    def event(self, category: str, name: str, start: int, end: int, arguments: str, stream: int = 0) -> None:
        pid, tid = (0, stream) if stream else (PID, PID + self.thread - MAIN)
        self.device.write(
            f',\n  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},\n'
            f'    "ts": {start}, "dur": {end - start},\n    "args": {{\n      {arguments}\n    }}\n  }}'
        )

    @contextmanager
    def operator(self, name: str) -> Iterator[None]:
        node_id = next(self.ids)
        start = self.now
        open_ids = self.open_ids[self.thread]
        open_ids.append(node_id)
        self.now += 35 + node_id % 11
        yield
        self.now += 3
        open_ids.pop()
        self.host.write(host_record(node_id, name, open_ids[-1], self.thread, node_id) + ",")
        arguments = f'"External id": {node_id}, "Record function id": {node_id}, "Ev Idx": {node_id}'
        arguments += ', "Input type": ["float", "float"], "Input Dims": [[16, 256, 14, 14], [256, 256, 3, 3]]'
        self.event("cpu_op" if "::" in name else "user_annotation", name, start, self.now, arguments)
        self.now += 2

    def call(self, name: str, duration: int) -> str:
        """Returns the arguments that tie a kernel to the call."""
        arguments = f'"External id": {self.open_ids[self.thread][-1]}, "correlation": {next(self.correlations)}'
        self.event("cuda_runtime", name, self.now, self.now + duration, arguments)
        self.now += duration
        return arguments

    def launch(self, kernel: str, duration: int, stream: int = COMPUTE_STREAM, details: str = "") -> None:
        arguments = self.call("cudaLaunchKernel", 6) + f', "device": 0, "stream": {stream}{details}'
        arguments += ', "registers per thread": 96, "shared memory": 16384, "grid": [49, 4, 1], "block": [128, 1, 1]'
        start = max(self.now, self.free_at[stream], self.free_at[COMPUTE_STREAM]) + 2
        self.free_at[stream] = start + duration
        self.event("kernel", kernel, start, start + duration, arguments, stream)

    def nested(self, *names: str, kernel: str = "", duration: int = 0) -> None:
        """Each operator calls the next, and the last launches the kernel."""
        with self.operator(names[0]):
            if names[1:]:
                self.nested(*names[1:], kernel=kernel, duration=duration)
            elif kernel:
                self.launch(kernel, duration)


def forward(run: Recorder) -> None:
    convolution = ("aten::conv2d", "aten::convolution", "aten::_convolution", "aten::cudnn_convolution")
    run.nested(*convolution, kernel="implicit_convolve_sgemm", duration=240)
    with run.operator("aten::batch_norm"):
        run.nested("aten::empty_like", "aten::empty")
        run.nested("aten::view")
        run.nested("aten::cudnn_batch_norm", kernel="bn_fw_tr_1C11_kernel", duration=80)
    run.nested("aten::relu_", "aten::clamp_min_", kernel="vectorized_elementwise_kernel", duration=40)


def backward(run: Recorder, layer: int) -> None:
    task = "autograd::engine::evaluate_function: "
    run.nested(task + "ReluBackward0", "aten::threshold_backward", kernel="threshold_kernel", duration=50)
    with run.operator(task + "CudnnBatchNormBackward0"):
        run.nested("aten::empty")
        run.nested("aten::cudnn_batch_norm_backward", kernel="bn_bw_1C11_kernel", duration=110)
    with run.operator(task + "ConvolutionBackward0"):
        run.nested("aten::empty")
        run.nested("aten::convolution_backward", kernel="dgrad_engine", duration=380)
    with run.operator(task + "torch::autograd::AccumulateGrad"):
        run.nested("aten::detach", "aten::as_strided")
        if layer % LAYERS_A_BUCKET == 0:
            with run.operator("c10d::allreduce_"), run.operator("nccl:all_reduce"):
                run.launch("ncclKernel_AllReduce_RING_LL_Sum_float", 900, COMMUNICATION_STREAM, ALL_REDUCE)


def step(run: Recorder, number: int) -> None:
    with run.operator(f"ProfilerStep#{number}"):
        for _ in range(LAYERS):
            forward(run)
        run.thread = AUTOGRAD
        for layer in reversed(range(LAYERS)):
            backward(run, layer)
        run.thread = MAIN
        run.nested("Optimizer.step#SGD.step", "aten::_foreach_add_", kernel="multi_tensor_apply_kernel", duration=600)
        with run.operator("aten::item"):
            run.call("cudaDeviceSynchronize", max(run.now, *run.free_at.values()) - run.now + 5)


def write(folder: Path, copies: int) -> None:
    """Writes host.json and device.json. A copy is three steps."""
    with (folder / "host.json").open("w") as host, (folder / "device.json").open("w") as device:
        host.write(f'{{\n  "schema": "1.1.1-chakra.0.0.4", "pid": {PID}, "time": "synthetic",\n  "nodes": [')
        for thread, node_id in THREAD_IDS.items():
            host.write(host_record(node_id, "[pytorch|profiler|execution_trace|thread]", PROCESS_ID, thread) + ",")
        device.write('{\n  "schemaVersion": 1,\n  "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 2},')
        device.write('\n  "traceEvents": [')
        device.write(f'\n  {{"ph": "M", "name": "process_name", "pid": {PID}, "tid": 0, "args": {{"name": "python"}}}}')

        run = Recorder(host, device)
        for number in range(copies * STEPS):
            step(run, number)

        host.write(host_record(PROCESS_ID, "[pytorch|profiler|execution_trace|process]", PROCESS_ID, 0) + "\n  ]\n}\n")
        device.write('\n  ],\n  "traceName": "synthetic"\n}\n')

"""Replays a branching PyTorch model as a CUDA graph. Fails unless every replay ran once and gave the eager result's bits.

torch_graph.py SECONDS [EDITS.py] replays for that long or until SIGTERM, with the edits of `graphtune code`.
torch_graph.py slices serves bench-overhead.
"""

import runpy
import signal
import sys
import threading
import time
from collections.abc import Callable

import torch

LAYERS = 24
WIDTH = 2048
BATCH = 8


def make_layer(branch: torch.cuda.Stream) -> Callable[[torch.Tensor], torch.Tensor]:
    """A gated feed-forward block, whose gate runs on a stream of its own."""
    gate, up, down = (
        torch.nn.Linear(inputs, outputs, bias=False, device="cuda", dtype=torch.bfloat16)
        for inputs, outputs in ((WIDTH, WIDTH), (WIDTH, 6 * WIDTH), (3 * WIDTH, WIDTH))
    )

    def layer(hidden: torch.Tensor) -> torch.Tensor:
        normed = torch.nn.functional.rms_norm(hidden, (WIDTH,))
        branch.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(branch):
            opening = torch.sigmoid(gate(normed))
        left, right = up(normed).chunk(2, -1)
        update = down(torch.nn.functional.silu(left) * right)
        torch.cuda.current_stream().wait_stream(branch)
        return hidden + opening * update

    return layer


def serve_slices(graph: torch.cuda.CUDAGraph) -> None:
    """Replays for each line of input, and prints how many nanoseconds that took."""
    for _ in sys.stdin:
        began = time.perf_counter_ns()
        for _ in range(4):
            graph.replay()
            torch.cuda.synchronize()
        print(time.perf_counter_ns() - began, flush=True)


def main(duration: str, edits: str | None = None) -> int:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    inputs = torch.randn(BATCH, WIDTH, device="cuda", dtype=torch.bfloat16)
    replays = torch.zeros((), dtype=torch.int64, device="cuda")
    branch = torch.cuda.Stream()
    layers = [make_layer(branch) for _ in range(LAYERS)]

    def step() -> torch.Tensor:
        hidden = inputs
        for layer in layers:
            hidden = layer(hidden)
        return hidden

    expected = step()
    graph = torch.cuda.CUDAGraph(keep_graph=True) if edits else torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = step()
        replays.add_(1)
    if edits and not runpy.run_path(edits)["graphtune_edit"](graph.raw_cuda_graph()):
        print("The edits do not fit")
        return 1
    if duration == "slices":
        serve_slices(graph)
        return 0

    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    count = 0
    deadline = time.monotonic() + float(duration)
    while time.monotonic() < deadline and not stopped.is_set():
        output.zero_()
        graph.replay()
        count += 1
        if not torch.equal(output, expected):
            print(f"WRONG output at replay {count}")
            return 1
    print(f"PyTorch {torch.__version__}: {count} replays, {replays.item()} counted on the GPU, all identical")
    return 0 if replays.item() == count else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

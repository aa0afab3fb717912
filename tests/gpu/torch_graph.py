"""Replays a branching PyTorch CUDA graph, and fails unless every replay ran once and gave the same bits."""

import sys
import time

import torch

SECONDS = 15


def serve_slices(graph: torch.cuda.CUDAGraph) -> None:
    """For bench-overhead: replays for each line of input, and prints how many nanoseconds that took."""
    for _ in sys.stdin:
        began = time.perf_counter_ns()
        for _ in range(100):
            graph.replay()
        torch.cuda.synchronize()
        print(time.perf_counter_ns() - began, flush=True)


def main() -> int:
    torch.manual_seed(0)
    inputs = torch.randn(256, 1024, device="cuda")
    left, right = (torch.nn.Linear(1024, 1024).cuda() for _ in range(2))
    replays = torch.zeros((), dtype=torch.int64, device="cuda")
    branch = torch.cuda.Stream()

    def step() -> torch.Tensor:
        branch.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(branch):
            gate = torch.sigmoid(right(inputs))
        hidden = torch.relu(left(inputs))
        torch.cuda.current_stream().wait_stream(branch)
        replays.add_(1)
        return hidden * gate

    torch.set_grad_enabled(False)
    step()
    torch.cuda.synchronize()
    replays.zero_()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = step()

    if sys.argv[1:] == ["slices"]:
        serve_slices(graph)
        return 0

    graph.replay()
    expected = output.clone()
    count = 1
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        output.zero_()
        graph.replay()
        count += 1
        if not torch.equal(output, expected):
            print(f"WRONG output at replay {count}")
            return 1
    print(f"PyTorch {torch.__version__}: {count} replays, {replays.item()} counted on the GPU, all identical")
    return 0 if replays.item() == count else 1


if __name__ == "__main__":
    sys.exit(main())

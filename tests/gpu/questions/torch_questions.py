"""torch_questions.py LIBRARY: which thread launches in PyTorch, whether it holds the GIL, and how frees can be seen."""

import ctypes
import sys
import threading
import weakref
from collections.abc import Callable
from functools import partial

import torch


class Observer:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.startObserving.restype = self.library.takeObservations.restype = ctypes.c_char_p
        self.problem = self.library.startObserving()
        torch.ones(8, device="cuda")
        if not self.problem and b"Launch" not in self.library.takeObservations():
            self.problem = b"CUPTI did not report a known launch."

    def calls_in(self, work: Callable[[], object]) -> str:
        self.library.takeObservations()
        work()
        if self.problem:
            return f"unanswered: {self.problem.decode()}"
        return self.library.takeObservations().decode() or "no launch or free reaches CUDA"


def ask(question: str, answer: Callable[[], object]) -> None:
    try:
        print(f"{question}: {answer()}", flush=True)
    except Exception as error:  # noqa: BLE001
        print(f"{question}: unanswered: {error!r}", flush=True)


def ask_about_capture(observer: Observer) -> None:
    weights = torch.randn(256, 256, device="cuda", requires_grad=True)
    threads: list[str] = []

    def forward() -> torch.Tensor:
        product = weights @ weights
        product.register_hook(lambda _: threads.append(describe_thread()))
        return product.sin().sum()

    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        forward().backward()
    weights.grad = None
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        ask("A captured operator", lambda: observer.calls_in(weights.detach().cos))
        ask("A captured cuBLAS call", lambda: observer.calls_in(lambda: weights.detach() @ weights.detach()))
        ask("A captured backward pass", partial(observer.calls_in, forward().backward))
    ask("A Python hook in that pass", lambda: threads[-1])
    ask("A replay", lambda: observer.calls_in(graph.replay))


def describe_thread() -> str:
    which = "the main" if threading.current_thread() is threading.main_thread() else "another"
    return (
        f"runs on {which} thread, whose stream is {'' if torch.cuda.is_current_stream_capturing() else 'not '}capturing"
    )


def compiled_launch(observer: Observer) -> str:
    kernel = torch.compile(lambda tensor: tensor.sin() + 1)
    inputs = torch.ones(1024, device="cuda")
    kernel(inputs)
    return observer.calls_in(lambda: kernel(inputs))


def ask_about_frees(observer: Observer) -> None:
    torch.cuda.memory._record_memory_history(stacks="python")
    owner = [torch.empty(64 << 20, dtype=torch.uint8, device="cuda")]
    address = owner[0].data_ptr()
    finalizer = weakref.finalize(owner[0].untyped_storage(), lambda: None)

    def state() -> list[str]:
        segments = torch.cuda.memory_snapshot()
        return [block["state"] for segment in segments for block in segment["blocks"] if block["address"] == address]

    def history() -> list[str]:
        events = torch.cuda.memory._snapshot()["device_traces"][torch.cuda.current_device()]
        return [
            f"{event['action']} in {(event.get('frames') or [{'name': 'no known frame'}])[0]['name']}"
            for event in events
            if event.get("addr") == address
        ]

    ask("A live tensor's block in memory_snapshot", state)
    ask("Deleting the tensor", lambda: observer.calls_in(owner.clear))
    ask("Its block in memory_snapshot then", state)
    ask("Its block in the allocator's history", history)
    ask("A weak reference to its storage", lambda: "is still alive" if finalizer.alive else "has called back")
    ask("empty_cache", lambda: observer.calls_in(torch.cuda.empty_cache))


def main(library: str) -> None:
    print(f"PyTorch {torch.__version__}, Python {sys.version.split()[0]}")
    observer = Observer(library)
    ask_about_frees(observer)
    ask_about_capture(observer)
    ask("A compiled kernel", lambda: compiled_launch(observer))


if __name__ == "__main__":
    main(*sys.argv[1:])

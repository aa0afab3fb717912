"""interleave.py NAME=VALUE PROGRAM...: what that variable does to the time and the digest of a program that serves slices."""

import os
import random
import statistics
import subprocess
import sys

PAIRS = 100


class Worker:
    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            command, env=os.environ | environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        while not (line := self.read()).startswith("Digest: "):
            pass
        self.digest = line

    def read(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline() or sys.exit("The program ended early.")

    def microseconds(self) -> float:
        print(file=self.process.stdin, flush=True)
        return int(self.read()) / 1000


def main(setting: str, *command: str) -> None:
    name, value = setting.split("=", 1)
    original, variant = Worker(list(command), {}), Worker(list(command), {name: value})
    times: dict[Worker, list[float]] = {original: [], variant: []}
    for _ in range(PAIRS):
        for worker in random.sample(list(times), 2):
            times[worker].append(worker.microseconds())
    for worker in times:
        worker.process.communicate()
    changes = sorted(after - before for before, after in zip(times[original], times[variant]))
    change, base = statistics.median(changes), statistics.median(times[original])
    # The 40th and 61st of 100 sorted values hold their median with more than 95% confidence.
    print(
        f"{setting}: {change:+.1f} µs ({changes[39]:+.1f} to {changes[60]:+.1f}) on {base:.1f} µs,",
        f"or {100 * change / base:+.2f}%; {'the same' if original.digest == variant.digest else 'another'} digest",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

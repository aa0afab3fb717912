"""median_kernel.py GRAPHTUNE CAPTURE: how long the kernels of the graph with the most launches take."""

import json
import statistics
import subprocess
import sys


def main(graphtune: str, capture: str) -> None:
    graphs = json.loads(subprocess.check_output([graphtune, "info", "--nodes", "--json", capture]))["graphs"]
    graph = max(graphs, key=lambda graph: int(graph["launches"]))
    times = [
        node["nanoseconds"] / 1000 for node in graph["nodeList"] if node["kind"] == "kernel" and node["nanoseconds"]
    ]
    if len(times) < 2:
        sys.exit("Too few kernels were timed.")
    low, median, high = statistics.quantiles(times, n=4)
    print(f"The median kernel takes {median:.2f} µs, with quartiles of {low:.2f} and {high:.2f} µs.")
    print(f"{len(times)} of {graph['kernels']} kernels were timed, and take {sum(times):.0f} µs together.")


if __name__ == "__main__":
    main(*sys.argv[1:])

#!/usr/bin/env bash
# gpu-kit.sh BUILD KIT: copies the GPU checks, with every library that they need but the C and C++ runtimes and the driver.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$1
kit=$2

if [ -e "$kit/run-checks" ] && [ -e "$kit/tests/gpu-tests" ]; then
    rm -rf "${kit:?}"/{bin,lib,libexec,tests,runtime,cupti}
elif [ -n "$(ls -A "$kit" 2>/dev/null)" ]; then
    echo "$kit is not empty, and is not an earlier kit." >&2
    exit 2
fi

programs=(bin/graphtune bin/graphtune-demo libexec/graphtune-probe libexec/graphtune-probe-bus
    lib/libgraphtune-agent.so
    tests/gpu-tests tests/cuda-program tests/cudart-static tests/cudart-shared)
mkdir -p "$kit/runtime" "$kit/cupti"
for program in "${programs[@]}"; do
    install -D -s "$build/$program" "$kit/$program"
    ldd "$build/$program" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|cuda|gcc_s|stdc\+\+)\.so/ { print $3 }' |
        xargs -r -d '\n' cp -L -t "$kit/runtime"
done
cp -L "$(cat "$build/cupti-folder.txt")/libcupti.so.13" "$kit/cupti/"
cp "$root/tests/gpu/run-checks" "$kit/"
cp "$root/tests/gpu/torch_graph.py" "$kit/tests/"
git -C "$root" describe --always --dirty >"$kit/commit" 2>/dev/null || echo unknown >"$kit/commit"

megabytes=$(du -sm --apparent-size "$kit" | cut -f1)
echo "$kit holds $megabytes MB. On a machine with an NVIDIA GPU, run its ./run-checks."
[ "$megabytes" -lt 40 ]

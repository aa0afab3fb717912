#!/usr/bin/env bash
# llama_digest.sh LLAMA MODEL CHUNKS: has llama.cpp read a text one token at a time, and prints a digest of its predictions.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
seq $((512 * $3)) >"$folder/text"
if ! "$1/bin/llama-perplexity" -m "$2" -f "$folder/text" --chunks "$3" -c 512 -b 512 -ub 1 -ngl 99 \
    --save-all-logits "$folder/logits" >"$folder/log" 2>&1 || ! grep 'Final estimate: PPL = [0-9]' "$folder/log"; then
    tail -n 30 "$folder/log"
    exit 1
fi
echo "Digest: $(sha256sum <"$folder/logits" | cut -d ' ' -f 1)"

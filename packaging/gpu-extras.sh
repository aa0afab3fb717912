#!/usr/bin/env bash
# gpu-extras.sh BUILD LLAMA FOLDER: packs the window, and the llama.cpp in that prefix, in pieces for the GPU kit.
set -euo pipefail

build=$1
llama=$2
folder=$3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# copy_libraries FOLDER EXCEPT FILE...: what these need, but for glibc and the names that match.
copy_libraries() {
    mkdir -p "$1"
    ldd "${@:3}" | awk -v except="^lib(c|m|dl|rt|pthread|resolv|$2)[.]so" '$3 ~ /^\// && $1 !~ except { print $3 }' |
        xargs -d '\n' -n 1 cp -Lf -t "$1"
}

# pack NAME PATH...
pack() {
    mkdir -p "$folder"
    rm -f "$folder/$1".tar.gz.*
    tar -C "$stage" -cz "${@:2}" | split -d -b 30M - "$folder/$1.tar.gz."
}

plugins=$(dirname "$(ldd "$build/bin/graphtune-gui" | awk '$1 ~ /^libQt6Core/ { print $3 }')")/qt6/plugins
install -Ds "$build/bin/graphtune-gui" "$stage/bin/graphtune-gui"
install -D -t "$stage/window/platforms" "$plugins/platforms/libqoffscreen.so"
for plugin in iconengines/libqsvgicon.so imageformats/libqsvg.so; do
    if [ -e "$plugins/$plugin" ]; then install -D "$plugins/$plugin" "$stage/window/$plugin"; fi
done
copy_libraries "$stage/window/lib" 'gcc_s|stdc[+][+]' "$build/bin/graphtune-gui" "$stage"/window/*/*.so
install -D -t "$stage/window/fonts" /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold,Mono}.ttf
cat >"$stage/window/fonts.conf" <<'EOF'
<fontconfig>
  <dir prefix="relative">fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
  <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
  <match><edit name="family" mode="append_last"><string>DejaVu Sans</string></edit></match>
</fontconfig>
EOF
pack window bin window

if [ -d "$llama" ]; then
    install -D -t "$stage/llama/bin" "$llama"/bin/llama-{bench,perplexity}
    # cuBLAS is several times the size of the rest, and comes with a toolkit or with PyTorch.
    copy_libraries "$stage/llama/lib" 'cuda|cublas|cublasLt' "$llama"/bin/llama-{bench,perplexity}
    pack llama llama
fi

du -h --apparent-size "$folder"/*.tar.gz.*
echo "Put these in the kit's folder extras, on the machine with the GPU."

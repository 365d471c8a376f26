#!/bin/sh
# usage: demo.sh BUILD. Takes demo.clcpp from source to results on Vulkan; `make demo` runs it.
set -eu
build=$(realpath "$1")
mkdir -p "$build/demo"
cp "$(dirname "$0")/demo.clcpp" "$build/demo"
cd "$build/demo"
PATH=$build:$build/examples:$PATH

show() {
    printf '\n$ %s\n' "$*"
    "$@" 2>&1
}

show clang-22 --target=spirv64 -cl-std=clc++2021 -O0 -c demo.clcpp -o kernel.spv
show spirv-val --target-env vulkan1.2 kernel.spv | head -n 3
show spirv-legalize kernel.spv -o vulkan.spv --report=report.json
show rewrites kernel.spv
show spirv-val --target-env vulkan1.2 vulkan.spv
echo "(valid)"
VK_ICD_FILENAMES=$(echo /usr/share/vulkan/icd.d/lvp_icd.*.json | tr ' ' :)
export VK_ICD_FILENAMES
show host vulkan.spv report.json 2 3,9,4,1 5,2,8,6 100

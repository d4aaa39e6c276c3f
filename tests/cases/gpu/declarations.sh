#!/bin/bash
# Tessera's declarations of the driver's functions, types and constants are those of cuda.h.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
header=$(find "${CUDA_HOME:-/usr/local/cuda}/include/cuda.h" /usr/include/cuda.h 2>/dev/null | head -n 1) || true
[[ -n $header ]] || skip "there is no cuda.h; name a toolkit in CUDA_HOME"
works c++ -std=c++20 -fsyntax-only -I"$SOURCE" -I"$(dirname "$header")" "$HERE/_declarations.cpp"

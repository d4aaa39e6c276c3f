#!/bin/bash
# install_and_move.sh CMAKE BUILD_FOLDER PREFIX
set -euo pipefail
cmake=$1 build=$2 prefix=$3

rm -rf "$prefix" "$prefix.first"
"$cmake" --install "$build" --prefix "$prefix.first"
mv "$prefix.first" "$prefix"

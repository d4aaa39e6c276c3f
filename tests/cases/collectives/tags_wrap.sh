#!/bin/bash
# Collectives stay apart however many have been made since the oldest that lives.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_tags_wrap.c" wrap
works mpiexec -n 2 ./wrap
works mpiexec --mca coll ^ml -n 2 ./wrap

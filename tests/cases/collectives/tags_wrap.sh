#!/bin/bash
# The messages of two pending collectives never mix, however many others were started between them.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_tags_wrap.c" wrap
works mpiexec -n 2 ./wrap
works mpiexec --mca coll ^ml -n 2 ./wrap

#!/bin/bash
# A revocation or a death ends the creation of a window, file or communicator, and a spawn, with an error that the
# program can handle. That needs no eager send. Recovering again and again takes no more memory or descriptors.
# seconds: 180
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_interrupted_creations.c" creations

# survives OPTION... ARGUMENT
survives() {
    works mpiexec --timeout 100 "${@:1:$#-1}" -n 2 ./creations "${@: -1}"
    says '^right$'
    never_says '^line ' # A failed check ends its rank, which would pass for a death.
}

survives revoke
survives --with-ft ulfm revoke
survives --with-ft ulfm --mca btl_sm_eager_limit 0 revoke
survives --with-ft ulfm --mca btl self,tcp --mca btl_tcp_eager_limit 0 revoke
# Not 5, the split, for which the dead rank has done its part.
for creation in 0 1 2 3 4 6 7; do survives --with-ft ulfm $creation; done
survives --with-ft ulfm repeat

# shellcheck shell=bash
# For the cases that run on an installed package.
# shellcheck source=../cases/_helpers.sh
. "$CASES/_helpers.sh"

# A plugin whose manifest no longer fits its file is loaded just to learn that it is not needed.
loads_only_the_needed_plugins() {
    works env LD_DEBUG=files mpiexec -n 2 "$COMMON/job"
    says 'calling init: .*/mca_btl_sm'
    never_says 'calling init: .*/mca_btl_ucx'
}

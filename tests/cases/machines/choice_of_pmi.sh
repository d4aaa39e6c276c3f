#!/bin/bash
# The right pmi component is chosen, and one that is asked for in vain is an error that says why.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
# shellcheck source=_launchers.sh
. "$HERE/_launchers.sh"
export TESSERA_MCA_mpi_explain=1
right_on 2 by_pmi1 -n 2 env PMI_VERSION=2 PMI_SUBVERSION=0 ./job
says '^pmi: pmi2$'
TESSERA_MCA_pmi=pmi1 right_on 2 by_pmi2 -n 2 ./job
says '^pmi: pmi1$'
right_on 2 by_pmi2 -n 2 env LD_DEBUG=files ./job
says 'mca_pmi_pmi2'
never_says 'libpmix'

for component in pmi1 pmi2 pmix; do
    TESSERA_MCA_pmi=$component refused ./job
    says "has a server here \\($component: "
    MPIR_CVAR_PMI_VERSION=${component#pmi} refused mpiexec -n 2 ./job
    says "$component, which has no server here"
done
MPIR_CVAR_PMI_VERSION=3 refused ./job
says 'must be 1, 2 or x'
MPIR_CVAR_PMI_VERSION=x TESSERA_MCA_pmi=^pmix refused ./job
says 'pmix, which is not installed, or is excluded'

PMI_FD=0 PMI_RANK=0 PMI_SIZE=2 refused ./job
says 'PMI_FD=0: that descriptor is not an open socket'
if [[ $ISOLATED == yes ]]; then
    PMI_PORT=127.0.0.1:1 PMI_ID=0 refused ./job
    says 'PMI_PORT=127.0.0.1:1: Connection refused'
fi
PMIX_NAMESPACE=over PMIX_RANK=0 refused ./job
says 'finds no PMIx server'

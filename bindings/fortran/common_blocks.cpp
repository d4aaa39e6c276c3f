// The common blocks of mpif.h and the modules.
#include <tessera/abi.h>

#include "bindings/fortran/sentinels.hpp"

// The linker warns unless they are aligned at least as gfortran aligns common blocks. Without the braces, GCC
// would ignore -fno-zero-initialized-in-bss.
#pragma GCC visibility push(default)
extern "C" {
alignas(64) int tessera_bottom_{}, tessera_in_place_{}, tessera_buffer_automatic_{};
alignas(64) int tessera_errcodes_ignore_{}, tessera_unweighted_{}, tessera_weights_empty_{};
alignas(64) char tessera_argv_null_{}, tessera_argvs_null_{};
alignas(64) int tessera_status_ignore_[MPI_F_STATUS_SIZE]{}, tessera_statuses_ignore_[MPI_F_STATUS_SIZE]{};
}
#pragma GCC visibility pop

namespace tessera::fortran {

constinit const Sentinels sentinels{.bottom = &tessera_bottom_,
                                    .in_place = &tessera_in_place_,
                                    .buffer_automatic = &tessera_buffer_automatic_,
                                    .errcodes_ignore = &tessera_errcodes_ignore_,
                                    .unweighted = &tessera_unweighted_,
                                    .weights_empty = &tessera_weights_empty_,
                                    .argv_null = &tessera_argv_null_,
                                    .argvs_null = &tessera_argvs_null_,
                                    .status_ignore = tessera_status_ignore_,
                                    .statuses_ignore = tessera_statuses_ignore_,
                                    .a_symbol = "tessera_in_place_"};

}  // namespace tessera::fortran

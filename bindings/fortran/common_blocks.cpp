// The common blocks of mpif.h and the modules. gfortran ends their symbols with one underscore, with two
// under -fsecond-underscore, and with none under -fno-underscoring.
#include <tessera/abi.h>

#include "bindings/fortran/sentinels.hpp"

// The linker warns unless they are aligned at least as gfortran aligns common blocks. Without the braces, GCC
// would ignore -fno-zero-initialized-in-bss.
#define TESSERA_DEFINE_BLOCKS(end)                                                                         \
  alignas(64) int tessera_bottom##end{}, tessera_in_place##end{}, tessera_buffer_automatic##end{};         \
  alignas(64) int tessera_errcodes_ignore##end{}, tessera_unweighted##end{}, tessera_weights_empty##end{}; \
  alignas(64) char tessera_argv_null##end{}, tessera_argvs_null##end{};                                    \
  alignas(64) int tessera_status_ignore##end[MPI_F_STATUS_SIZE]{};                                         \
  alignas(64) int tessera_statuses_ignore##end[MPI_F_STATUS_SIZE] {}

#define TESSERA_TABLE_OF_BLOCKS(end, next)                                                                \
  Sentinels {                                                                                             \
    .bottom = &tessera_bottom##end, .in_place = &tessera_in_place##end,                                   \
    .buffer_automatic = &tessera_buffer_automatic##end, .errcodes_ignore = &tessera_errcodes_ignore##end, \
    .unweighted = &tessera_unweighted##end, .weights_empty = &tessera_weights_empty##end,                 \
    .argv_null = &tessera_argv_null##end, .argvs_null = &tessera_argvs_null##end,                         \
    .status_ignore = tessera_status_ignore##end, .statuses_ignore = tessera_statuses_ignore##end,         \
    .a_symbol = "tessera_in_place" #end, .other_spelling = (next)                                         \
  }

#pragma GCC visibility push(default)
extern "C" {
TESSERA_DEFINE_BLOCKS();
TESSERA_DEFINE_BLOCKS(_);
TESSERA_DEFINE_BLOCKS(__);
}
#pragma GCC visibility pop

namespace tessera::fortran {
namespace {

constinit const Sentinels without_underscore = TESSERA_TABLE_OF_BLOCKS(, nullptr);
constinit const Sentinels with_two_underscores = TESSERA_TABLE_OF_BLOCKS(__, &without_underscore);

}  // namespace

constinit const Sentinels sentinels = TESSERA_TABLE_OF_BLOCKS(_, &with_two_underscores);

}  // namespace tessera::fortran

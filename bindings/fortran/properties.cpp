#include "bindings/fortran/properties.hpp"

#include <mpi.h>

#include <mutex>

namespace tessera::fortran {
namespace {

// gfortran's.
constexpr const char* properties[][2] = {{"mpi_logical_size", "4"},
                                         {"mpi_integer_size", "4"},
                                         {"mpi_real_size", "4"},
                                         {"mpi_double_precision_size", "8"},
                                         {"mpi_logical1_supported", "true"},
                                         {"mpi_logical2_supported", "true"},
                                         {"mpi_logical4_supported", "true"},
                                         {"mpi_logical8_supported", "true"},
                                         {"mpi_logical16_supported", "true"},
                                         {"mpi_integer1_supported", "true"},
                                         {"mpi_integer2_supported", "true"},
                                         {"mpi_integer4_supported", "true"},
                                         {"mpi_integer8_supported", "true"},
                                         {"mpi_integer16_supported", "true"},
                                         {"mpi_real2_supported", "false"},
                                         {"mpi_real4_supported", "true"},
                                         {"mpi_real8_supported", "true"},
                                         {"mpi_real16_supported", "true"},
                                         {"mpi_complex4_supported", "false"},
                                         {"mpi_complex8_supported", "true"},
                                         {"mpi_complex16_supported", "true"},
                                         {"mpi_complex32_supported", "true"},
                                         {"mpi_double_complex_supported", "true"}};

void announce_types() {
  MPI_Info info = MPI_INFO_NULL;
  PMPI_Abi_get_fortran_info(&info);
  if (info == MPI_INFO_NULL) {
    PMPI_Info_create(&info);
    for (const auto& [key, value] : properties) PMPI_Info_set(info, key, value);
    PMPI_Abi_set_fortran_info(info);
  }
  PMPI_Info_free(&info);
}

void announce_booleans() {
  // The booleans can be set only once, for any one size of LOGICAL.
  for (int size = 1; size <= 16; size *= 2) {
    char known_true[16], known_false[16];
    int is_set = 0;
    PMPI_Abi_get_fortran_booleans(size, known_true, known_false, &is_set);
    if (is_set) return;
  }
  int true_value = 1, false_value = 0;
  PMPI_Abi_set_fortran_booleans(sizeof(int), &true_value, &false_value);
}

}  // namespace

void announce_properties() {
  static constinit std::once_flag once;
  std::call_once(once, [] {
    announce_types();
    announce_booleans();
  });
}

}  // namespace tessera::fortran

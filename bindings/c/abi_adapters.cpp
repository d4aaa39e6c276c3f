#include "bindings/c/abi_adapters.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"

namespace tessera {
namespace {

constexpr int largest_logical = 16;

struct Booleans {
  int size = 0;  // Until they are set.
  std::byte true_value[largest_logical]{};
  std::byte false_value[largest_logical]{};
};

constinit Booleans booleans;

std::optional<KeyValues>& known_properties() {
  static Immortal<std::optional<KeyValues>> properties;
  return *properties;
}

// The sizes of MPI_LOGICAL, MPI_INTEGER, MPI_REAL and MPI_DOUBLE_PRECISION.
constexpr std::pair<const char*, std::string_view> fixed_sizes[] = {{"mpi_logical_size", "4"},
                                                                    {"mpi_integer_size", "4"},
                                                                    {"mpi_real_size", "4"},
                                                                    {"mpi_double_precision_size", "8"}};

void check_logical_size(int size) {
  if (size < 1 || size > largest_logical || !std::has_single_bit(static_cast<unsigned>(size)))
    fail(MPI_ERR_ARG, "logical_size is {}, but must be 1, 2, 4, 8 or 16 bytes", size);
}

}  // namespace

void set_fortran_properties(const KeyValues& properties) {
  if (known_properties()) fail(MPI_ERR_ABI, "the properties of Fortran have been set already");
  for (const auto& [key, size] : fixed_sizes)
    if (const std::string_view given = properties.get(key).value_or(size); given != size)
      fail(MPI_ERR_ABI, "{} is {}, but only {} is supported; compile without flags that change default kinds",
           key, given, size);
  known_properties() = properties;
}

Ref<Info> fortran_properties() {
  const std::optional<KeyValues>& properties = known_properties();
  return properties ? make_info(*properties) : nullptr;
}

void set_fortran_booleans(int size, const std::byte* true_value, const std::byte* false_value) {
  check_logical_size(size);
  if (booleans.size != 0) fail(MPI_ERR_ABI, "the booleans of Fortran have been set already");
  booleans.size = size;
  std::copy_n(true_value, size, booleans.true_value);
  std::copy_n(false_value, size, booleans.false_value);
}

bool get_fortran_booleans(int size, std::byte* true_value, std::byte* false_value) {
  check_logical_size(size);
  if (size != booleans.size) return false;
  std::copy_n(booleans.true_value, size, true_value);
  std::copy_n(booleans.false_value, size, false_value);
  return true;
}

}  // namespace tessera

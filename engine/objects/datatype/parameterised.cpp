#include "engine/objects/datatype/parameterised.hpp"

#include <algorithm>
#include <cfloat>
#include <map>
#include <tuple>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"

namespace tessera {
namespace {

// Off by default, since mpi4py up to 4.1 fails on such types.
const Param<bool> unnamed_pairs_are_offered{
    "mpi_unnamed_pairs", false,
    "Let MPI_Type_get_value_index give pairs that have no name, such as a double with a long"};

// The cache entry for the type that a combiner makes of two arguments.
Ref<Datatype>& remembered(int combiner, Count first, Count second) {
  static Immortal<std::map<std::tuple<int, Count, Count>, Ref<Datatype>>> types;
  return (*types)[{combiner, first, second}];
}

const Datatype& fortran_type(int combiner, std::vector<Count> arguments, MPI_Datatype equivalent) {
  Ref<Datatype>& type = remembered(combiner, arguments.front(), arguments.back());
  if (!type) {
    type = make<Datatype>(Blocks{.types = {predefined_datatype(equivalent)}},
                          Origin{.combiner = combiner, .arguments = std::move(arguments)});
    type->commit();
  }
  return *type;
}

struct RealKind {
  int precision;
  int range;
  MPI_Datatype real;
  MPI_Datatype complex;
};

RealKind select_real_kind(int precision, int range) {
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
    fail(MPI_ERR_ARG, "p and r are both MPI_UNDEFINED");
  const RealKind kinds[] = {{6, 37, MPI_REAL4, MPI_COMPLEX8},
                            {15, 307, MPI_REAL8, MPI_COMPLEX16},
                            {LDBL_DIG, -LDBL_MIN_10_EXP, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
                            {33, 4931, MPI_REAL16, MPI_COMPLEX32}};
  for (const RealKind& kind : kinds)
    if (precision <= kind.precision && range <= kind.range) return kind;
  fail(MPI_ERR_ARG, "p is {} and r is {}, but no real type has more than 33 digits or a range above 4931",
       precision, range);
}

const Datatype* first_of_size(int size, std::initializer_list<MPI_Datatype> candidates) {
  for (MPI_Datatype candidate : candidates)
    if (predefined_datatype(candidate).size == size) return &predefined_datatype(candidate);
  return nullptr;
}

bool is_integer(const Datatype& type) { return type.family() == Family::integer; }

}  // namespace

const Datatype& fortran_real_type(int precision, int range) {
  return fortran_type(MPI_COMBINER_F90_REAL, {precision, range}, select_real_kind(precision, range).real);
}

const Datatype& fortran_complex_type(int precision, int range) {
  return fortran_type(MPI_COMBINER_F90_COMPLEX, {precision, range},
                      select_real_kind(precision, range).complex);
}

const Datatype& fortran_integer_type(int range) {
  const std::pair<int, MPI_Datatype> kinds[] = {
      {2, MPI_INTEGER1}, {4, MPI_INTEGER2}, {9, MPI_INTEGER4}, {18, MPI_INTEGER8}, {38, MPI_INTEGER16}};
  for (const auto& [digits, equivalent] : kinds)
    if (range <= digits) return fortran_type(MPI_COMBINER_F90_INTEGER, {range}, equivalent);
  fail(MPI_ERR_ARG, "r is {}, but no integer type has more than 38 digits", range);
}

const Datatype& type_of_size(int type_class, int size) {
  const Datatype* type = nullptr;
  if (type_class == MPI_TYPECLASS_INTEGER)
    type = first_of_size(size, {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16});
  else if (type_class == MPI_TYPECLASS_REAL)
    type = first_of_size(size, {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16});
  else if (type_class == MPI_TYPECLASS_COMPLEX)
    type = first_of_size(size, {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32});
  else
    fail(MPI_ERR_ARG, "typeclass is {}, but must be MPI_TYPECLASS_INTEGER, _REAL or _COMPLEX", type_class);
  if (type == nullptr) fail(MPI_ERR_ARG, "size is {}, but no type of that class has that many bytes", size);
  return *type;
}

const Datatype* value_index_type(const Datatype& value, const Datatype& index) {
  for (MPI_Datatype handle : {MPI_SHORT_INT, MPI_2INT, MPI_LONG_INT, MPI_FLOAT_INT, MPI_DOUBLE_INT,
                              MPI_LONG_DOUBLE_INT, MPI_2INTEGER, MPI_2REAL, MPI_2DOUBLE_PRECISION}) {
    const Datatype& pair = predefined_datatype(handle);
    if (&pair.blocks().type(0) == &value && &pair.blocks().type(1) == &index) return &pair;
  }
  if (!value.is_permanent() || !(is_integer(value) || value.family() == Family::real)) return nullptr;
  if (!index.is_permanent() || !is_integer(index)) return nullptr;

  Ref<Datatype>& pair =
      remembered(MPI_COMBINER_VALUE_INDEX, Pool<Datatype>::index_of(value), Pool<Datatype>::index_of(index));
  if (!pair) pair = make_pair_type(value, index, Representation::other_pair, MPI_COMBINER_VALUE_INDEX);
  return pair.get();
}

const Datatype* offered_pair_type(const Datatype& value, const Datatype& index) {
  const Datatype* pair = value_index_type(value, index);
  const bool has_no_name = pair != nullptr && pair->representation() == Representation::other_pair;
  return has_no_name && !unnamed_pairs_are_offered ? nullptr : pair;
}

Ref<Datatype> make_pair_type(const Datatype& value, const Datatype& index, Representation representation,
                             int combiner) {
  const Count index_place = std::max(value.size, index.alignment());  // Both are powers of two.
  auto pair = make<Datatype>(Blocks{.count = 2, .displacements = {0, index_place}, .types = {value, index}},
                             Origin{.combiner = combiner});
  pair->declare_pair(representation);
  pair->commit();
  return pair;
}

}  // namespace tessera

#include <tessera/extensions.h>

#include <bit>

#include "engine/objects/datatype/parameterised.hpp"

namespace tessera {
namespace {

void define(MPI_Datatype handle, const char* name, Ref<Datatype> type) {
  type->name = name;
  Predefined<Datatype>::define(handle, std::move(type));
}

void define(MPI_Datatype handle, const char* name, BasicType basic) {
  basic.code = reinterpret_cast<std::uintptr_t>(handle);
  define(handle, name, make<Datatype>(basic));
}

template <class T>
BasicType basic(Family family, Representation representation, Count external_size = sizeof(T)) {
  return {sizeof(T), alignof(T), external_size, family, representation, 0};
}

template <class T>
BasicType integer(Family family = Family::integer, Count external_size = sizeof(T)) {
  const auto narrowest = T(-1) < T(1) ? Representation::int8 : Representation::uint8;
  const auto representation =
      static_cast<Representation>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  return basic<T>(family, representation, external_size);
}

template <class T>
BasicType real(Representation representation) {
  return basic<T>(Family::real, representation);
}

template <class Part>
BasicType complex(Representation representation) {
  return basic<Part[2]>(Family::complex, representation);
}

void define_c_integers() {
  // The standard counts MPI_CHAR as text, but programs reduce it, and other libraries let them.
  define(MPI_CHAR, "MPI_CHAR", integer<char>());
  define(MPI_SIGNED_CHAR, "MPI_SIGNED_CHAR", integer<signed char>());
  define(MPI_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR", integer<unsigned char>());
  define(MPI_SHORT, "MPI_SHORT", integer<short>());
  define(MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT", integer<unsigned short>());
  define(MPI_INT, "MPI_INT", integer<int>());
  define(MPI_UNSIGNED, "MPI_UNSIGNED", integer<unsigned>());
  define(MPI_LONG, "MPI_LONG", integer<long>(Family::integer, 4));
  define(MPI_UNSIGNED_LONG, "MPI_UNSIGNED_LONG", integer<unsigned long>(Family::integer, 4));
  define(MPI_LONG_LONG_INT, "MPI_LONG_LONG_INT", integer<long long>());
  define(MPI_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG", integer<unsigned long long>());
  define(MPI_INT8_T, "MPI_INT8_T", integer<std::int8_t>());
  define(MPI_INT16_T, "MPI_INT16_T", integer<std::int16_t>());
  define(MPI_INT32_T, "MPI_INT32_T", integer<std::int32_t>());
  define(MPI_INT64_T, "MPI_INT64_T", integer<std::int64_t>());
  define(MPI_UINT8_T, "MPI_UINT8_T", integer<std::uint8_t>());
  define(MPI_UINT16_T, "MPI_UINT16_T", integer<std::uint16_t>());
  define(MPI_UINT32_T, "MPI_UINT32_T", integer<std::uint32_t>());
  define(MPI_UINT64_T, "MPI_UINT64_T", integer<std::uint64_t>());
}

void define_other_integers() {
  define(MPI_AINT, "MPI_AINT", integer<MPI_Aint>());
  define(MPI_COUNT, "MPI_COUNT", integer<MPI_Count>());
  define(MPI_OFFSET, "MPI_OFFSET", integer<MPI_Offset>());
  define(MPI_INTEGER, "MPI_INTEGER", integer<std::int32_t>());
  define(MPI_INTEGER1, "MPI_INTEGER1", integer<std::int8_t>());
  define(MPI_INTEGER2, "MPI_INTEGER2", integer<std::int16_t>());
  define(MPI_INTEGER4, "MPI_INTEGER4", integer<std::int32_t>());
  define(MPI_INTEGER8, "MPI_INTEGER8", integer<std::int64_t>());
  define(MPI_INTEGER16, "MPI_INTEGER16", integer<Int128>());
}

void define_logicals() {
  constexpr Family family = Family::logical;
  define(MPI_C_BOOL, "MPI_C_BOOL", integer<std::uint8_t>(family));
  define(MPI_CXX_BOOL, "MPI_CXX_BOOL", integer<std::uint8_t>(family));
  define(MPI_LOGICAL, "MPI_LOGICAL", integer<std::int32_t>(family));
  define(MPI_LOGICAL1, "MPI_LOGICAL1", integer<std::int8_t>(family));
  define(MPI_LOGICAL2, "MPI_LOGICAL2", integer<std::int16_t>(family));
  define(MPI_LOGICAL4, "MPI_LOGICAL4", integer<std::int32_t>(family));
  define(MPI_LOGICAL8, "MPI_LOGICAL8", integer<std::int64_t>(family));
  define(MPI_LOGICAL16, "MPI_LOGICAL16", integer<Int128>(family));
}

void define_reals() {
  using enum Representation;
  define(MPI_FLOAT, "MPI_FLOAT", real<float>(real32));
  define(MPI_DOUBLE, "MPI_DOUBLE", real<double>(real64));
  define(MPI_LONG_DOUBLE, "MPI_LONG_DOUBLE", real<long double>(long_double));
  define(MPI_REAL, "MPI_REAL", real<float>(real32));
  define(MPI_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", real<double>(real64));
  define(MPI_REAL2, "MPI_REAL2", real<Real16>(real16));
  define(MPI_REAL4, "MPI_REAL4", real<float>(real32));
  define(MPI_REAL8, "MPI_REAL8", real<double>(real64));
  define(MPI_REAL16, "MPI_REAL16", real<Real128>(real128));
  define(MPIX_C_FLOAT16, "MPIX_C_FLOAT16", real<Real16>(real16));
  define(MPIX_BFLOAT16, "MPIX_BFLOAT16", real<std::uint16_t>(bfloat16));
}

void define_complex_numbers() {
  using enum Representation;
  define(MPI_C_COMPLEX, "MPI_C_COMPLEX", complex<float>(complex32));
  define(MPI_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", complex<double>(complex64));
  define(MPI_C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX", complex<long double>(complex_long_double));
  define(MPI_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", complex<float>(complex32));
  define(MPI_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", complex<double>(complex64));
  define(MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX",
         complex<long double>(complex_long_double));
  define(MPI_COMPLEX, "MPI_COMPLEX", complex<float>(complex32));
  define(MPI_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", complex<double>(complex64));
  define(MPI_COMPLEX4, "MPI_COMPLEX4", complex<Real16>(complex16));
  define(MPI_COMPLEX8, "MPI_COMPLEX8", complex<float>(complex32));
  define(MPI_COMPLEX16, "MPI_COMPLEX16", complex<double>(complex64));
  define(MPI_COMPLEX32, "MPI_COMPLEX32", complex<Real128>(complex128));
  define(MPIX_C_SHORT_FLOAT_COMPLEX, "MPIX_C_SHORT_FLOAT_COMPLEX", complex<Real16>(complex16));
  define(MPIX_CXX_SHORT_FLOAT_COMPLEX, "MPIX_CXX_SHORT_FLOAT_COMPLEX", complex<Real16>(complex16));
}

void define_bytes_and_text() {
  define(MPI_BYTE, "MPI_BYTE", integer<std::uint8_t>(Family::byte));
  define(MPI_PACKED, "MPI_PACKED", basic<char>(Family::other, Representation::none));
  define(MPI_CHARACTER, "MPI_CHARACTER", basic<char>(Family::other, Representation::none));
  define(MPI_WCHAR, "MPI_WCHAR", basic<wchar_t>(Family::other, Representation::none, 2));
}

void define_pair(MPI_Datatype handle, const char* name, MPI_Datatype value, MPI_Datatype index,
                 Representation representation) {
  define(handle, name,
         make_pair_type(predefined_datatype(value), predefined_datatype(index), representation,
                        MPI_COMBINER_NAMED));
}

void define_pairs() {
  using enum Representation;
  define_pair(MPI_SHORT_INT, "MPI_SHORT_INT", MPI_SHORT, MPI_INT, short_int);
  define_pair(MPI_2INT, "MPI_2INT", MPI_INT, MPI_INT, int_int);
  define_pair(MPI_LONG_INT, "MPI_LONG_INT", MPI_LONG, MPI_INT, long_int);
  define_pair(MPI_FLOAT_INT, "MPI_FLOAT_INT", MPI_FLOAT, MPI_INT, float_int);
  define_pair(MPI_DOUBLE_INT, "MPI_DOUBLE_INT", MPI_DOUBLE, MPI_INT, double_int);
  define_pair(MPI_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", MPI_LONG_DOUBLE, MPI_INT, long_double_int);
  define_pair(MPI_2INTEGER, "MPI_2INTEGER", MPI_INTEGER, MPI_INTEGER, int_int);
  define_pair(MPI_2REAL, "MPI_2REAL", MPI_REAL, MPI_REAL, float_float);
  define_pair(MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION,
              double_double);
}

}  // namespace

void define_predefined_datatypes() {
  if (find_object<Datatype>(MPI_2DOUBLE_PRECISION) != nullptr) return;
  define_c_integers();
  define_other_integers();
  define_logicals();
  define_reals();
  define_complex_numbers();
  define_bytes_and_text();
  define_pairs();
}

}  // namespace tessera

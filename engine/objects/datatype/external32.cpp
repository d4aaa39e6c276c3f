#include "engine/objects/datatype/external32.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/error.hpp"

namespace tessera {
namespace {

static_assert(std::endian::native == std::endian::little);

// How to convert one number: a basic element, or half of a complex one.
struct Number {
  Count size;
  Count external_size;
  bool is_long_double;
  bool is_signed;  // Matters only where the sizes differ.
};

// What each of the bytes that external32 leaves out must be, given the highest one that it keeps.
std::byte extension_of(const Number& number, std::byte highest) {
  return number.is_signed && highest >= std::byte{0x80} ? std::byte{0xff} : std::byte{0};
}

void require_fit(const Number& number, const std::byte* native) {
  const std::byte extension = extension_of(number, native[number.external_size - 1]);
  if (std::count(native + number.external_size, native + number.size, extension) ==
      number.size - number.external_size)
    return;
  std::uint64_t value = 0;
  std::memcpy(&value, native, std::min<std::size_t>(number.size, sizeof value));
  fail(MPI_ERR_CONVERSION,
       "the value {} does not fit the {} bytes that external32 has for its datatype; use MPI_INT{}_T or "
       "MPI_UINT{}_T",
       number.is_signed ? std::to_string(static_cast<std::int64_t>(value)) : std::to_string(value),
       number.external_size, 8 * number.size, 8 * number.size);
}

void write_number(const Number& number, const std::byte* native, std::byte* external) {
  if (number.external_size < number.size) require_fit(number, native);
  Real128 widened = 0;
  if (number.is_long_double) {
    long double value = 0;
    std::memcpy(&value, native, sizeof value);
    widened = value;
    native = reinterpret_cast<const std::byte*>(&widened);
  }
  std::reverse_copy(native, native + number.external_size, external);
}

void read_number(const Number& number, std::byte* native, const std::byte* external) {
  std::reverse_copy(external, external + number.external_size, native);
  std::fill(native + number.external_size, native + number.size, extension_of(number, external[0]));
  if (number.is_long_double) {
    Real128 wide = 0;
    std::memcpy(&wide, native, sizeof wide);
    std::fill_n(native, number.size, std::byte{0});
    reinterpret_cast<Unaligned<long double>*>(native)->value = static_cast<long double>(wide);
  }
}

// Calls visit(number, address) for each number in an array of a predefined type.
template <class Visitor>
void for_each_number(const Buffer& array, Visitor& visit) {
  const Datatype& type = *array.type;
  if (type.family() == Family::pair) {
    for (Count item = 0; item < array.count; ++item) {
      for (Count member = 0; member < 2; ++member) {
        std::byte* address =
            displaced(array.base, item * type.extent + type.blocks().byte_displacement(member));
        for_each_number(Buffer{address, 1, &type.blocks().type(member)}, visit);
      }
    }
    return;
  }
  using enum Representation;
  const Count parts = type.family() == Family::complex ? 2 : 1;
  const Representation representation = type.representation();
  const Number number{type.size / parts, type.external_size() / parts,
                      representation == long_double || representation == complex_long_double,
                      representation == int64};
  for (Count index = 0; index < array.count * parts; ++index)
    visit(number, displaced(array.base, index * number.size));
}

template <class Byte, class Converter>
void convert(const Buffer& buffer, Byte* external, Converter convert_number) {
  auto visit = [&](const Number& number, std::byte* native) {
    convert_number(number, native, external);
    external += number.external_size;
  };
  for_each_array(buffer, [&](const Buffer& array) { for_each_number(array, visit); });
}

}  // namespace

void pack_external32(const Buffer& from, std::byte* external) { convert(from, external, write_number); }

void unpack_external32(const Buffer& to, const std::byte* external) { convert(to, external, read_number); }

}  // namespace tessera

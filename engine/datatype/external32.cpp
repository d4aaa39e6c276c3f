#include "engine/datatype/external32.hpp"

#include <algorithm>
#include <bit>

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

void write_number(const Number& number, const std::byte* native, std::byte* external) {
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
  const bool negative = number.is_signed && external[0] >= std::byte{0x80};
  std::fill(native + number.external_size, native + number.size, negative ? std::byte{0xff} : std::byte{0});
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

// Values into bytes and back, with no list of fields to keep up to date.
//
//   struct Hello { std::uint32_t version; std::vector<std::string> addresses; };
//   const std::string bytes = serialise(Hello{2, {"10.0.0.1"}});
//   const std::optional<Hello> hello = deserialise<Hello>(bytes);  // Empty if the bytes are no Hello.
//
//   Numbers, enums, bool                  Their own size, little-endian
//   Strings, vectors, sets, maps          A 32-bit count, then the elements
//   Arrays, pairs, aggregates             The members in order, without padding
//   Optionals, variants                   One byte that says which alternative follows
//   Other trivially copyable classes      Their bytes, unchecked
//
// An aggregate has no base class and at most 16 members, each of which can be initialised by {}. To have an
// enum's range checked, declare `constexpr E last_enumerator(E)` beside it.
//
// Reading is safe for any input: it never looks beyond the bytes, and allocates only for elements that it has
// read.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

namespace tessera::plugin {
namespace serial {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they lie in memory");

using Count = std::uint32_t;
using Choice = std::uint8_t;

template <typename T>
concept Number = (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || std::is_same_v<T, std::byte>;
template <typename T>
concept Range = requires(T range) {
  std::begin(range);
};
template <typename T>
concept Array = std::is_array_v<T> ||(Range<T>&& requires { std::tuple_size<T>::value; });
template <typename T>
concept NumberList = Range<T> && requires(T list) {
  list.data();
} && Number<typename T::value_type>;
template <typename T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept Variant = requires {
  std::variant_size<T>::value;
};
template <typename T>
concept Pair = std::is_same_v<T, std::pair<typename T::first_type, typename T::second_type>>;
template <typename T>
concept Record = Pair<T> ||(std::is_class_v<T>&& std::is_aggregate_v<T>);

// Calls `visit` with all members. Their number is that of the most initialisers that the aggregate accepts.
template <typename T>
void visit_members(T& record, auto&& visit) {
  // clang-format off
#define TESSERA_MEMBERS(names, ...) \
  else if constexpr (requires { T{__VA_ARGS__}; }) { auto& [TESSERA_LIST names] = record; visit(TESSERA_LIST names); }
#define TESSERA_LIST(...) __VA_ARGS__
  if constexpr (std::is_empty_v<T>) visit();
  else if constexpr (Pair<std::remove_const_t<T>>) visit(record.first, record.second);
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p),
                  {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j, k, l, m, n, o),
                  {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j, k, l, m, n), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j, k, l, m), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j, k, l), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j, k), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i, j), {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h, i), {}, {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g, h), {}, {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f, g), {}, {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e, f), {}, {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d, e), {}, {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c, d), {}, {}, {}, {})
  TESSERA_MEMBERS((a, b, c), {}, {}, {})
  TESSERA_MEMBERS((a, b), {}, {})
  TESSERA_MEMBERS((a), {})
  else static_assert(std::is_empty_v<T>, "each member of a serialised aggregate must accept {}");
#undef TESSERA_LIST
#undef TESSERA_MEMBERS
  // clang-format on
}

template <typename T>
void write(std::string& bytes, const T& value) {
  if constexpr (Array<T>) {
    for (const auto& element : value) serial::write(bytes, element);
  } else if constexpr (NumberList<T>) {
    serial::write(bytes, static_cast<Count>(value.size()));
    bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof *value.data());
  } else if constexpr (Range<T>) {
    serial::write(bytes, static_cast<Count>(value.size()));
    for (const auto& element : value) serial::write(bytes, element);
  } else if constexpr (Optional<T>) {
    serial::write(bytes, value.has_value());
    if (value) serial::write(bytes, *value);
  } else if constexpr (Variant<T>) {
    serial::write(bytes, static_cast<Choice>(value.index()));
    std::visit([&](const auto& alternative) { serial::write(bytes, alternative); }, value);
  } else if constexpr (Record<T>) {
    visit_members(value, [&](const auto&... members) { (serial::write(bytes, members), ...); });
  } else {
    static_assert(std::is_floating_point_v<T> || std::has_unique_object_representations_v<T>,
                  "a class that is sent as its bytes must be trivially copyable, and have no padding");
    static_assert(!std::is_pointer_v<T>, "a pointer means nothing to another process");
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

// Each read takes a value off the front of the bytes, and returns false if they do not begin with one.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  std::string_view rest() const { return rest_; }

  template <typename T>
  bool read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      Choice choice = 0;
      if (!read(choice) || choice > 1) return false;
      value = choice == 1;
      return true;
    } else if constexpr (std::is_enum_v<T>) {
      std::make_unsigned_t<std::underlying_type_t<T>> number = 0;
      if (!read(number)) return false;
      if constexpr (requires { last_enumerator(value); }) {
        if (number > static_cast<decltype(number)>(last_enumerator(T{}))) return false;
      }
      value = static_cast<T>(number);
      return true;
    } else if constexpr (Array<T>) {
      for (auto& element : value)
        if (!read(element)) return false;
      return true;
    } else if constexpr (Range<T>) {
      Count count = 0;
      value.clear();
      return read(count) && read_elements(value, count);
    } else if constexpr (Optional<T>) {
      bool is_present = false;
      value.reset();
      return read(is_present) && (!is_present || read(value.emplace()));
    } else if constexpr (Variant<T>) {
      Choice choice = 0;
      return read(choice) &&
             read_alternative(value, choice, std::make_index_sequence<std::variant_size_v<T>>());
    } else if constexpr (Record<T>) {
      bool is_whole = false;
      visit_members(value, [&](auto&... members) { is_whole = (this->read(members) && ...); });
      return is_whole;
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      return copy_to(&value, sizeof value);
    }
  }

 private:
  bool copy_to(void* destination, std::size_t size) {
    if (size > rest_.size()) return false;
    if (size > 0) std::memcpy(destination, rest_.data(), size);
    rest_.remove_prefix(size);
    return true;
  }

  template <typename T>
  bool read_elements(T& list, std::size_t count) {
    using Element = typename T::value_type;
    static_assert(!std::is_empty_v<Element>, "a count is checked against the bytes that are left");
    if (count > rest_.size()) return false;
    if constexpr (NumberList<T>) {
      if (count > rest_.size() / sizeof(Element)) return false;
      list.resize(count);
      return copy_to(list.data(), count * sizeof(Element));
    } else {
      for (std::size_t index = 0; index < count; ++index) {
        auto element = blank_element<T>();
        if (!read(element)) return false;
        list.insert(list.end(), std::move(element));
      }
      return list.size() == count;  // Otherwise a key came twice.
    }
  }

  template <typename T>
  static auto blank_element() {
    if constexpr (requires { typename T::mapped_type; })
      return std::pair<typename T::key_type, typename T::mapped_type>();
    else
      return typename T::value_type();
  }

  template <typename T, std::size_t... indices>
  bool read_alternative(T& variant, std::size_t index, std::index_sequence<indices...>) {
    return ((index == indices && read(variant.template emplace<indices>())) || ...);
  }

  std::string_view rest_;
};

}  // namespace serial

// The values, one after the other.
std::string serialise(const auto&... values) {
  std::string bytes;
  (serial::write(bytes, values), ...);
  return bytes;
}

// Takes a T off the front of the bytes. If they do not begin with one, they are left as they were.
template <typename T>
std::optional<T> deserialise_front(std::string_view& bytes) {
  serial::Reader reader(bytes);
  T value{};
  if (!reader.read(value)) return std::nullopt;
  bytes = reader.rest();
  return value;
}

// Empty unless the bytes are exactly one T.
template <typename T>
std::optional<T> deserialise(std::string_view bytes) {
  std::optional<T> value = deserialise_front<T>(bytes);
  if (!bytes.empty()) value.reset();
  return value;
}

template <typename T>
std::optional<T> deserialise(std::span<const std::byte> bytes) {
  return deserialise<T>(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

}  // namespace tessera::plugin

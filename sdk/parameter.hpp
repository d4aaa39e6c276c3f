// A parameter is declared once, at namespace scope, beside its use:
//
//   const Param<Bytes> eager_limit{"eager_limit", 4_KiB, "Largest message sent eagerly"};
//   const Param<int> radix{"radix", 4, "Children of a node", {.minimum = 2, .steering = true}};
//   const Param<Shape> shape{"shape", Shape::ring, "How data travels", {.choices = "ring,tree"}};
#pragma once

#include <tessera/component.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tessera::plugin {

using Bytes = std::size_t;

inline namespace literals {
constexpr Bytes operator""_KiB(unsigned long long count) { return count << 10; }
constexpr Bytes operator""_MiB(unsigned long long count) { return count << 20; }
constexpr Bytes operator""_GiB(unsigned long long count) { return count << 30; }
}  // namespace literals

struct ParamOptions {
  std::int64_t minimum = std::numeric_limits<std::int64_t>::min();
  std::int64_t maximum = std::numeric_limits<std::int64_t>::max();
  const char* choices = nullptr;  // An enumeration's names, in the order of its values from 0.
  bool steering = false;          // See TESSERA_PARAMETER_STEERING.
};

// Hidden, so that each shared object has a list of its own.
[[gnu::visibility("hidden")]] inline constinit tessera_parameter* declared_parameters = nullptr;

// T is an integer type, Bytes, bool, const char* or an enumeration.
template <typename T>
class Param {
 public:
  Param(const char* name, T default_value, const char* help, ParamOptions options = {}) noexcept {
    record_.size = sizeof record_;
    record_.type = type();
    record_.flags = options.steering ? TESSERA_PARAMETER_STEERING : 0;
    record_.name = record_.full_name = name;
    record_.help = help;
    record_.choices = options.choices;
    record_.minimum = options.minimum;
    record_.maximum = options.maximum;
    if constexpr (std::is_integral_v<T>) narrow_range_to_type();
    if constexpr (is_text) {
      record_.text = record_.default_text = default_value;
    } else {
      record_.number = record_.default_number = static_cast<std::int64_t>(default_value);
    }
    record_.next = declared_parameters;
    declared_parameters = &record_;
  }
  Param(const Param&) = delete;
  Param& operator=(const Param&) = delete;

  T value() const {
    if constexpr (is_text) {
      return record_.text;
    } else {
      return static_cast<T>(record_.number);
    }
  }
  T operator*() const { return value(); }
  operator T() const { return value(); }

  const char* full_name() const { return record_.full_name; }
  const tessera_parameter& record() const { return record_; }

 private:
  static constexpr bool is_text = std::is_same_v<T, const char*>;
  static_assert(is_text || std::is_integral_v<T> || std::is_enum_v<T>);

  static constexpr std::uint16_t type() {
    if (is_text) return TESSERA_PARAMETER_STRING;
    if (std::is_enum_v<T>) return TESSERA_PARAMETER_CHOICE;
    if (std::is_same_v<T, bool>) return TESSERA_PARAMETER_BOOLEAN;
    return std::is_same_v<T, Bytes> ? TESSERA_PARAMETER_BYTES : TESSERA_PARAMETER_INTEGER;
  }

  void narrow_range_to_type() {
    constexpr std::int64_t lowest = std::numeric_limits<T>::min();
    if (record_.minimum < lowest) record_.minimum = lowest;
    if constexpr (sizeof(T) < sizeof(std::int64_t)) {
      constexpr std::int64_t highest = std::numeric_limits<T>::max();
      if (record_.maximum > highest) record_.maximum = highest;
    }
  }

  mutable tessera_parameter record_{};  // The runtime writes the value.
};

}  // namespace tessera::plugin

// A port's name says all that is needed to reach it: "tessera,HOST,NUMBER,SECRET,ADDRESS,ADDRESS...".
#pragma once

#include <tessera/job.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

struct PortName {
  // MPICH's limit, which programs that were built for it have room for.
  static constexpr std::size_t longest = 255;

  // Ignores blanks at the end, which Fortran adds and files often have.
  static std::optional<PortName> parse(std::string_view text);
  // Leaves out the addresses that do not fit.
  std::string text() const;

  bool operator==(const PortName&) const = default;

  std::uint64_t host = 0;  // A hash of its name and network namespace.
  std::uint16_t number = 0;
  std::array<std::uint8_t, TESSERA_SECRET_BYTES> secret{};
  std::vector<std::string> addresses{};  // Numeric, and without loopback.
};

}  // namespace tessera

#include "engine/check/findings.hpp"

#include <fmt/core.h>

#include <bit>

#include "runtime/messages.hpp"

namespace tessera::check {

void report(const std::string& subject, const std::string& text) {
  if (is_new_message(subject) && is_first_to_say(subject)) say("check: {}", text);
}

std::string contents_of(const Buffer& buffer) {
  return fmt::format("{} x {}", buffer.count, without_controls(buffer.type->describe()));
}

std::optional<std::uint64_t> signature_of(const Datatype& type, Count bytes) {
  if (is_packed(type)) return std::nullopt;
  // Bytes that end inside an element equal no sequence of whole ones.
  return type.signature_of_first(bytes).value_or(Signature{}).hash();
}

bool is_due(std::uint64_t& times) {
  constexpr std::uint64_t always_checked = 16;
  ++times;
  return times <= always_checked || std::has_single_bit(times);
}

}  // namespace tessera::check

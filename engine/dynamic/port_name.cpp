#include "engine/dynamic/port_name.hpp"

#include <fmt/core.h>

#include <tessera/sockets/address.hpp>

#include "core/base/text.hpp"

namespace tessera {
namespace {

constexpr std::string_view mark = "tessera";

template <class Number>
bool read_number(std::string_view text, int base, Number& number) {
  const std::optional<Number> found = mca::to_integer<Number>(text, base);
  if (found) number = *found;
  return found.has_value();
}

bool is_address(const std::string& text) {
  return text.find('\0') == text.npos && text.find('/') == text.npos && plugin::sockets::Address::parse(text);
}

}  // namespace

std::optional<PortName> PortName::parse(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const std::vector<std::string_view> fields = mca::split(text, ',');
  PortName name;
  if (text.size() > longest || fields.size() < 4 || fields[0] != mark ||
      !read_number(fields[1], 16, name.host) || !read_number(fields[2], 10, name.number) ||
      fields[3].size() != 2 * name.secret.size())
    return std::nullopt;
  for (std::size_t place = 0; place < name.secret.size(); ++place)
    if (!read_number(fields[3].substr(2 * place, 2), 16, name.secret[place])) return std::nullopt;
  for (std::size_t field = 4; field < fields.size(); ++field)
    if (!is_address(name.addresses.emplace_back(fields[field]))) return std::nullopt;
  return name;
}

std::string PortName::text() const {
  std::string text = fmt::format("{},{:x},{},", mark, host, number);
  for (const std::uint8_t byte : secret) text += fmt::format("{:02x}", byte);
  for (const std::string& address : addresses)
    if (text.size() + 1 + address.size() <= longest) text.append(",").append(address);
  return text;
}

}  // namespace tessera

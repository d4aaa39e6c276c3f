#include "replies.hpp"

#include <algorithm>
#include <charconv>

namespace tessera::pmi_wire {

std::optional<int> to_number(std::string_view digits) {
  int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

void Reply::add(std::string_view field) {
  const std::size_t equals = field.find('=');
  if (equals != field.npos) fields_.emplace_back(field.substr(0, equals), field.substr(equals + 1));
}

Reply Reply::from_line(std::string_view line) {
  Reply reply;
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    if (word.find('=') != word.npos)
      reply.add(word);
    else if (!word.empty() && !reply.fields_.empty())
      reply.fields_.back().second.append(" ").append(word);
  }
  return reply;
}

Reply Reply::from_frame(std::string_view frame) {
  Reply reply;
  std::string field;
  for (std::size_t place = 0; place < frame.size(); ++place) {
    if (frame[place] != ';')
      field += frame[place];
    else if (frame.substr(place).starts_with(";;"))
      field += frame[place++];
    else
      reply.add(std::exchange(field, {}));
  }
  reply.add(field);
  return reply;
}

std::optional<std::string_view> Reply::find(std::string_view key) const {
  for (const auto& [name, value] : fields_)
    if (name == key) return value;
  return std::nullopt;
}

std::optional<int> Reply::number(std::string_view key) const { return to_number(find(key).value_or("")); }

bool Reply::succeeded() const {
  const std::string_view found = find("found").value_or("TRUE");
  return find("rc").value_or("0") == "0" && (found == "TRUE" || found == "true");
}

std::optional<std::size_t> frame_length(std::string_view header) {
  if (header.size() != frame_header_bytes) return std::nullopt;
  while (header.starts_with(' ')) header.remove_prefix(1);
  while (header.ends_with(' ')) header.remove_suffix(1);
  const std::optional<int> length = to_number(header);
  if (!length || *length < 0) return std::nullopt;
  return *length;
}

}  // namespace tessera::pmi_wire

#include "replies.hpp"

#include <tessera/text.hpp>

namespace tessera::pmi_wire {

void Reply::add(std::string_view field) {
  const std::size_t equals = field.find('=');
  if (equals != field.npos) fields_.emplace_back(field.substr(0, equals), field.substr(equals + 1));
}

Reply Reply::from_line(std::string_view line) {
  Reply reply;
  for (const std::string_view word : plugin::split(line, ' ')) {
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

std::optional<int> Reply::number(std::string_view key) const {
  return plugin::to_integer<int>(find(key).value_or(""));
}

bool Reply::succeeded() const {
  const std::string_view found = find("found").value_or("TRUE");
  return find("rc").value_or("0") == "0" && (found == "TRUE" || found == "true");
}

std::optional<std::size_t> frame_length(std::string_view header) {
  if (header.size() != frame_header_bytes) return std::nullopt;
  const std::optional<int> length = plugin::to_integer<int>(plugin::trim(header));
  if (!length || *length < 0) return std::nullopt;
  return *length;
}

}  // namespace tessera::pmi_wire

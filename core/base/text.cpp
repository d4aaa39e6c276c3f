#include "core/base/text.hpp"

namespace tessera::mca {

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string joined;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) joined += separator;
    joined += piece;
  }
  return joined;
}

std::string encode_record(std::span<const std::string> fields) {
  std::string line;
  for (const std::string& field : fields) {
    if (&field != fields.data()) line += '\t';
    for (const char letter : field) {
      if (letter == '\t' || letter == '\n' || letter == '\\') line += '\\';
      line += letter == '\t' ? 't' : letter == '\n' ? 'n' : letter;
    }
  }
  return line + '\n';
}

std::vector<std::string> decode_record(std::string_view line) {
  std::vector<std::string> fields;
  for (const std::string_view encoded : split(line, '\t')) {
    std::string& field = fields.emplace_back(encoded);
    for (std::size_t at = field.find('\\'); at != field.npos && at + 1 < field.size();
         at = field.find('\\', at + 1)) {
      const char escaped = field[at + 1];
      field.replace(at, 2, 1, escaped == 't' ? '\t' : escaped == 'n' ? '\n' : escaped);
    }
  }
  return fields;
}

}  // namespace tessera::mca

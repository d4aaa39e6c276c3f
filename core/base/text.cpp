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

std::vector<const char*> c_strings(std::span<const std::string> words) {
  std::vector<const char*> list(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) list[index] = words[index].c_str();
  return list;
}

}  // namespace tessera::mca

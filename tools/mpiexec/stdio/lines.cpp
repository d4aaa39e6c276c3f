#include "tools/mpiexec/stdio/lines.hpp"

#include <algorithm>
#include <utility>

namespace tessera::launcher {

std::string LineBuffer::add(std::string_view data, std::string_view label) {
  const std::size_t last_newline = data.rfind('\n');
  if (last_newline == std::string_view::npos) {
    held_ += data;
    return held_.size() >= longest_line ? take_unfinished(label) : "";
  }
  held_ += data.substr(0, last_newline + 1);
  return labelled(std::exchange(held_, std::string(data.substr(last_newline + 1))), label);
}

std::string LineBuffer::take_unfinished(std::string_view label) {
  return labelled(std::exchange(held_, {}), label);
}

std::string LineBuffer::labelled(std::string text, std::string_view label) {
  if (label.empty()) return text;
  std::string result;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = std::min(text.find('\n', start), text.size() - 1) + 1;
    if (!in_line_) result += label;
    result.append(text, start, end - start);
    in_line_ = result.back() != '\n';
  }
  return result;
}

}  // namespace tessera::launcher

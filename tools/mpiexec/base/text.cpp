#include "tools/mpiexec/base/text.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "core/base/nearest.hpp"
#include "core/base/text.hpp"
#include "core/os/files.hpp"

namespace tessera::launcher {

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
  return text;
}

int print(std::string_view text) {
  const bool is_written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
  return is_written && std::fflush(stdout) == 0 ? 0 : status::failed;
}

int to_count(std::string_view text, std::string_view what, int least) {
  const std::optional<int> number = to_integer<int>(text);
  if (!number || *number < least || *number > most_ranks)
    refuse("{} must be a whole number from {} to {}, not \"{}\".", what, least, most_ranks, text);
  return *number;
}

std::string absolute_path(const std::string& path, std::string_view what) {
  if (path.empty()) refuse("{} needs a path, not an empty word.", what);
  return std::filesystem::absolute(path).string();
}

std::string suggestion(std::string_view word, const Words& known) {
  const std::string nearest = nearest_name(word, known);
  return nearest.empty() ? "" : fmt::format(" Did you mean \"{}\"?", nearest);
}

std::string as_ranges(const std::vector<int>& numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first > 0 ? "," : "", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::string with_plain_blanks(std::string_view line) {
  std::string plain(line);
  for (const std::string_view blank : {"\t", "\f", "\v", "\xc2\xa0"})
    plain = mca::replace_all(plain, blank, " ");
  return plain;
}

Words lines_of(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  Words lines;
  while (!text.empty()) {
    // On any line, since files that were joined with cat have one each.
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  }
  return lines;
}

std::string read_text_file(const std::string& path, std::string_view kind) {
  std::optional<std::string> text = read_file(path);
  if (!text && errno == EFBIG)
    refuse("the {} \"{}\" is longer than {} MiB; is it the right file?", kind, path, largest_file_read >> 20);
  if (!text) refuse("cannot read the {} \"{}\": {}.", kind, path, std::strerror(errno));
  if (text->find('\0') != std::string::npos)
    refuse("the {} \"{}\" is not plain text. If it is UTF-16, save it as UTF-8.", kind, path);
  return std::move(*text);
}

}  // namespace tessera::launcher

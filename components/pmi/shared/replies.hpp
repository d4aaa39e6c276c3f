// The replies of the wire protocols PMI-1 and PMI-2, taken apart.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tessera::pmi_wire {

class Reply {
 public:
  // "cmd=NAME key=value ...", without its newline. A word with no '=' belongs to the value before it.
  static Reply from_line(std::string_view line);
  // "cmd=NAME;key=value;...", without its length. Two semicolons stand for one in a value.
  static Reply from_frame(std::string_view frame);

  std::optional<std::string_view> find(std::string_view key) const;
  std::optional<int> number(std::string_view key) const;
  std::string_view command() const { return find("cmd").value_or(""); }
  // Launchers differ in how they say no, and some say nothing for yes.
  bool succeeded() const;

 private:
  void add(std::string_view field);

  std::vector<std::pair<std::string, std::string>> fields_;
};

// A frame begins with its length in this many characters: digits, and spaces on either side.
inline constexpr std::size_t frame_header_bytes = 6;
std::optional<std::size_t> frame_length(std::string_view header);

}  // namespace tessera::pmi_wire

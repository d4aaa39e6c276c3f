#include "bindings/c/info_adapters.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace tessera {
namespace {

std::string_view checked_text(const char* name, const char* text, std::size_t longest, int error_class) {
  if (text == nullptr) fail(error_class, "{} is NULL", name);
  const std::string_view view = text;
  if (view.size() > longest)
    fail(error_class, R"({} "{}..." has {} characters, but may have at most {})", name, view.substr(0, 20),
         view.size(), longest);
  return view;
}

}  // namespace

// MPI_Info_get_nthkey must fit a key and its terminator into MPI_MAX_INFO_KEY bytes.
std::string_view checked_info_key(const char* name, const char* key) {
  const std::string_view text = checked_text(name, key, MPI_MAX_INFO_KEY - 1, MPI_ERR_INFO_KEY);
  if (text.empty()) fail(MPI_ERR_INFO_KEY, "{} is empty", name);
  return text;
}

std::string_view checked_info_value(const char* name, const char* value) {
  return checked_text(name, value, MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE);
}

std::span<char* const> checked_command_line(char* const* words, int count) {
  if (words == nullptr) return {};
  return {words, std::find(words, words + count, nullptr)};
}

}  // namespace tessera

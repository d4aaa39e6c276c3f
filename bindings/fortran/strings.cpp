#include "bindings/fortran/strings.hpp"

#include <cstring>
#include <string_view>

#include "bindings/fortran/sentinels.hpp"

namespace tessera::fortran {
namespace {

std::string_view trimmed(std::string_view text, InString::Leading leading = InString::drop_leading_blanks) {
  while (text.ends_with(' ')) text.remove_suffix(1);
  while (leading == InString::drop_leading_blanks && text.starts_with(' ')) text.remove_prefix(1);
  return text;
}

}  // namespace

InString::InString(const char* text, std::size_t length, Leading leading)
    : text_{trimmed({text, length}, leading)} {}

InString::~InString() = default;

OutString::OutString(char* variable, std::size_t length)
    : variable_{variable}, length_{length}, text_(longest + 1, ' ') {}

OutString::~OutString() {
  const std::size_t written = text_.find('\0');
  if (written == text_.npos) return;
  std::memset(variable_, ' ', length_);
  text_.copy(variable_, written < length_ ? written : length_);
}

StringList::StringList(const char* texts, std::size_t length, int count, std::size_t stride)
    : characters_(count > 0 ? count * (length + 1) : 0) {
  for (int place = 0; place < count; ++place) {
    pointers_.push_back(&characters_[place * (length + 1)]);
    trimmed({texts + place * stride * length, length}).copy(pointers_.back(), length);
  }
  pointers_.push_back(nullptr);
}

StringLists::StringLists(const char* texts, std::size_t length, int rows) {
  if (is_sentinel(texts, &Sentinels::argv_null) || is_sentinel(texts, &Sentinels::argvs_null)) return;
  for (int row = 0; row < rows; ++row) {
    const char* first = texts + row * length;
    int count = 0;
    while (!trimmed({first + length * rows * count, length}).empty()) ++count;
    lists_.emplace_back(first, length, count, rows);
  }
  for (StringList& list : lists_) pointers_.push_back(list.get());
}

}  // namespace tessera::fortran

#include "tools/wrappers/other_mpis.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace tessera::wrapper {
namespace {

// The options of compilers and linkers after which a library's name is not that of an input.
constexpr std::string_view naming_options = "-o -MF -MT -MQ -h -soname --soname --exclude-libs";

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::count(mca::items(list, " "), word) > 0;
}

// "mpi" for "/usr/lib/libmpi.so.40" and for "libmpi.a"; empty if it is no library's file.
std::string_view library_in_file(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  const std::size_t dot = path.find('.');
  if (dot == path.npos) return {};
  const std::string_view ending = path.substr(dot);
  path = path.substr(0, dot);
  const bool is_library = ending == ".a" || ending == ".so" || ending.starts_with(".so.");
  return is_library && mca::remove_prefix(path, "lib") ? path : std::string_view{};
}

// For what follows -l.
std::string_view library_named(std::string_view name) {
  return mca::remove_prefix(name, ":") ? library_in_file(name) : name;
}

class Filter {
 public:
  // Whether a word names another MPI's library, after the option `previous`.
  bool takes_out(std::string_view previous, std::string_view word) {
    if (is_among(previous, naming_options)) return false;
    if (asks_for_library(previous) || mca::remove_prefix(word, "--library=") ||
        mca::remove_prefix(word, "-l"))
      return is_of_another_mpi(library_named(word));
    return !word.starts_with('-') && is_of_another_mpi(library_in_file(word));
  }

  static bool asks_for_library(std::string_view option) { return option == "-l" || option == "--library"; }
  bool found_fortran() const { return found_fortran_; }

 private:
  bool is_of_another_mpi(std::string_view library) {
    const bool is_fortran = is_among(library, TESSERA_OTHER_FORTRAN_LIBRARIES);
    found_fortran_ |= is_fortran;
    return is_fortran || is_among(library, TESSERA_OTHER_C_LIBRARIES);
  }

  bool found_fortran_ = false;
};

// One word for the compiler or the linker, and how it was passed.
struct Item {
  enum class Way { plain, xlinker, in_list };
  Way way;
  std::string_view word;
  std::size_t argument;  // Its place among the arguments.
};

std::vector<Item> items_of(std::span<const std::string> arguments) {
  std::vector<Item> items;
  for (std::size_t place = 0; place < arguments.size(); ++place) {
    std::string_view word = arguments[place];
    if (word == "-Xlinker" && place + 1 < arguments.size()) {
      ++place;
      items.push_back({Item::Way::xlinker, arguments[place], place});
    } else if (mca::remove_prefix(word, "-Wl,")) {
      for (const std::string_view part : mca::split(word, ','))
        items.push_back({Item::Way::in_list, part, place});
    } else {
      items.push_back({Item::Way::plain, word, place});
    }
  }
  return items;
}

Words arguments_of(const std::vector<Item>& items) {
  Words words;
  const Item* previous = nullptr;
  for (const Item& item : items) {
    if (item.way == Item::Way::xlinker) words.emplace_back("-Xlinker");
    if (item.way != Item::Way::in_list) {
      words.emplace_back(item.word);
    } else {
      if (!previous || previous->argument != item.argument) words.emplace_back("-Wl");
      words.back().append(",").append(item.word);
    }
    previous = &item;
  }
  return words;
}

}  // namespace

OwnArguments without_other_mpis(std::span<const std::string> arguments) {
  Filter filter;
  std::vector<Item> kept;
  std::string_view previous;
  for (const Item& item : items_of(arguments)) {
    if (!filter.takes_out(previous, item.word)) {
      kept.push_back(item);
    } else if (Filter::asks_for_library(previous)) {
      kept.pop_back();
    }
    previous = item.word;
  }
  return {arguments_of(kept), filter.found_fortran()};
}

}  // namespace tessera::wrapper

#include "fuzz.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/os/descriptor.hpp"

namespace tessera::fuzz {
namespace {

struct ScratchFolder {
  ScratchFolder() {
    require(::mkdtemp(path) != nullptr && ::chdir(path) == 0, "a scratch folder can be made");
  }
  ~ScratchFolder() {
    ::unlink("file");
    ::rmdir(path);
  }

  char path[32] = "/tmp/tessera-fuzz-XXXXXX";
};

}  // namespace

std::map<std::string, Check*>& targets() {
  static std::map<std::string, Check*> all;
  return all;
}

void require(bool holds, std::string_view rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %.*s\n", static_cast<int>(rule.size()), rule.data());
  std::abort();
}

std::uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<std::uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

std::string_view take_until(std::string_view& input, char separator) {
  const std::string_view taken = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(taken.size() + 1, input.size()));
  return taken;
}

std::vector<std::string> lines_as_words(std::string_view input) {
  std::vector<std::string> words;
  for (input = take_until(input, '\0'); !input.empty();) words.emplace_back(take_until(input, '\n'));
  return words;
}

void provide_file(std::string_view content) {
  static const ScratchFolder folder;
  static const Descriptor file{::open("file", O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  const auto bytes = static_cast<ssize_t>(content.size());
  require(
      ::pwrite(file.get(), content.data(), content.size(), 0) == bytes && ::ftruncate(file.get(), bytes) == 0,
      "a scratch file can be written");
}

}  // namespace tessera::fuzz

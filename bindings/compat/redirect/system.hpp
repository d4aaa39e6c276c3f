// The little that the auditor needs of a C library.
#pragma once

#include <initializer_list>
#include <string_view>

namespace tessera::redirect {

// Text beyond the capacity is cut off. What remains is still too long for a path or a variable, so the kernel
// refuses it.
class Text {
 public:
  Text& operator=(std::initializer_list<std::string_view> parts);

  const char* c_str() const { return characters_; }
  std::string_view view() const { return {characters_, length_}; }

 private:
  std::size_t length_ = 0;
  char characters_[128 * 1024 + 1] = {};
};

// What the process was started with. The loader passes it to constructors.
struct Start {
  char** arguments;
  char** environment;
};
extern constinit Start start;

// The variable's value when the process started, or empty.
std::string_view variable(std::string_view name);

bool exists(const char* path);

// Follows one symbolic link. False if `path` is none.
bool read_link(const char* path, Text& target);

// Returns only if it fails.
void execute(const char* path, char** arguments, char** environment);

void sleep_a_second();
[[noreturn]] void exit_saying(const Text& message);

}  // namespace tessera::redirect

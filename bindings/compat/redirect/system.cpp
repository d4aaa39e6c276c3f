#include "bindings/compat/redirect/system.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

// The compiler and std::string_view call these. The assembler's names keep them apart from the C library's
// declarations, and so hidden.
std::size_t own_strlen(const char* text) asm("strlen");
int own_memcmp(const unsigned char* left, const unsigned char* right, std::size_t bytes) asm("memcmp");
const char* own_memchr(const char* text, char wanted, std::size_t bytes) asm("memchr");

std::size_t own_strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

int own_memcmp(const unsigned char* left, const unsigned char* right, std::size_t bytes) {
  for (std::size_t place = 0; place < bytes; ++place)
    if (left[place] != right[place]) return left[place] - right[place];
  return 0;
}

const char* own_memchr(const char* text, char wanted, std::size_t bytes) {
  for (std::size_t place = 0; place < bytes; ++place)
    if (text[place] == wanted) return text + place;
  return nullptr;
}

namespace tessera::redirect {
namespace {

long system_call(long number, long first, long second = 0, long third = 0, long fourth = 0) {
#if defined(__x86_64__)
  register long in_r10 asm("r10") = fourth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(in_r10)
               : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long in_x0 asm("x0") = first;
  register long in_x1 asm("x1") = second;
  register long in_x2 asm("x2") = third;
  register long in_x3 asm("x3") = fourth;
  register long in_x8 asm("x8") = number;
  asm volatile("svc 0" : "+r"(in_x0) : "r"(in_x1), "r"(in_x2), "r"(in_x3), "r"(in_x8) : "memory");
  return in_x0;
#else
#error "The auditor knows how to make a system call only on x86-64 and AArch64."
#endif
}

long word(const void* pointer) { return reinterpret_cast<long>(pointer); }

[[gnu::constructor]] void remember_start(int /*count*/, char** arguments, char** environment) {
  start = {arguments, environment};
}

}  // namespace

constinit Start start{};

Text& Text::operator=(std::initializer_list<std::string_view> parts) {
  length_ = 0;
  for (const std::string_view part : parts)
    for (const char character : part)
      if (length_ + 1 < sizeof characters_) characters_[length_++] = character;
  characters_[length_] = '\0';
  return *this;
}

std::string_view variable(std::string_view name) {
  for (char** entry = start.environment; *entry != nullptr; ++entry) {
    std::string_view text = *entry;
    if (!text.starts_with(name) || text.size() == name.size() || text[name.size()] != '=') continue;
    text.remove_prefix(name.size() + 1);
    return text;
  }
  return {};
}

bool exists(const char* path) { return system_call(SYS_faccessat, AT_FDCWD, word(path), F_OK) == 0; }

bool read_link(const char* path, Text& target) {
  char characters[PATH_MAX];
  const long length = system_call(SYS_readlinkat, AT_FDCWD, word(path), word(characters), sizeof characters);
  if (length > 0) target = {{characters, static_cast<std::size_t>(length)}};
  return length > 0;
}

void execute(const char* path, char** arguments, char** environment) {
  system_call(SYS_execve, word(path), word(arguments), word(environment));
}

void sleep_a_second() {
  const timespec second{1, 0};
  system_call(SYS_nanosleep, word(&second));
}

void exit_saying(const Text& message) {
  system_call(SYS_write, STDERR_FILENO, word(message.c_str()), static_cast<long>(message.view().size()));
  system_call(SYS_exit_group, 1);
  __builtin_unreachable();
}

}  // namespace tessera::redirect

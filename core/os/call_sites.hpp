// Places in the program's code. Finding one is cheap, and naming it is not. So a text holds a mark for each,
// with the object's path and the offset, until symbols.hpp names them for the user.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tessera {

// An address within an instruction of this process.
enum class Site : std::uintptr_t { unknown };

inline constexpr char mark_begins = '\x1e';
inline constexpr char mark_ends = '\x1f';

bool is_own_library(std::string_view path);

// The innermost call on this thread's stack that is not Tessera's own. It takes microseconds.
Site calling_site() noexcept;
// The same for an entry point that knows its return address, which in C is the answer already. It takes
// nanoseconds.
Site calling_site(const void* return_address) noexcept;

// For a signal handler: stores the interrupted instruction and its callers, and returns how many.
std::size_t interrupted_stack(std::span<Site> sites) noexcept;

const std::string& mark_of(Site site);
// The same without allocating. Returns the length, or 0 if the mark does not fit.
std::size_t write_mark(Site site, std::span<char> room) noexcept;

// For text that users choose, which must not pass for a mark or begin a line.
std::string without_controls(std::string text);

}  // namespace tessera

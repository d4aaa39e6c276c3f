#include "instance/observation/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>

#include "core/os/messages.hpp"

namespace tessera::observation {
namespace {

// What a rank loses if it is killed, at most.
constexpr std::size_t most_unwritten_bytes = std::size_t{256} << 10;
constexpr Nanoseconds longest_unwritten_time = 100'000'000;

// The length of the well-formed sequence of several bytes that the text begins with, or 0.
std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr char32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

std::string label(std::string_view kind, int rank, int thread, std::string_view name) {
  return fmt::format(
      ",\n"
      R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})",
      kind, rank, thread, json_string(name));
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto letter = static_cast<unsigned char>(text[0]);
    const std::size_t length = letter < 0x80 ? 1 : utf8_length(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (letter < ' ' || letter == '"' || letter == '\\') {
      quoted += fmt::format("\\u{:04x}", letter);
    } else {
      quoted += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return quoted + '"';
}

Trace::Trace(TraceFile file, int rank, std::string_view host)
    : file_{std::move(file)},
      rank_{rank},
      events_{label("process_name", rank, 0, fmt::format("rank {} on {}", rank, host))} {
  flush();
}

void Trace::name_thread(int thread, std::string_view name) {
  if (!given_up_) events_ += label("thread_name", rank_, thread, name);
}

// A call's name is a C identifier, and needs no escaping. Times are in microseconds.
void Trace::add(const Record& call) noexcept try {
  if (given_up_) return;
  const Nanoseconds start = std::max<Nanoseconds>(call.start + file_.clock_offset(), 0);
  fmt::format_to(std::back_inserter(events_),
                 ",\n"
                 R"({{"name":"{}","ph":"X","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03})",
                 call.name, rank_, call.thread, start / 1000, start % 1000, call.duration / 1000,
                 call.duration % 1000);
  if (call.bytes != 0) fmt::format_to(std::back_inserter(events_), R"(,"args":{{"bytes":{}}})", call.bytes);
  events_ += '}';
  if (events_.size() > most_unwritten_bytes ||
      call.start + call.duration > last_flush_ + longest_unwritten_time)
    flush();
} catch (const std::bad_alloc&) {
  give_up(ENOMEM);
}

void Trace::flush() noexcept try {
  if (process_ != getpid()) given_up_ = true;  // A forked child would write its parent's events again.
  if (!given_up_ && !events_.empty())
    if (const int error = file_.append(events_)) give_up(error);
  events_.clear();
  last_flush_ = now();
} catch (const std::bad_alloc&) {
  give_up(ENOMEM);
}

void Trace::give_up(int error) noexcept try {
  given_up_ = true;
  std::string{}.swap(events_);
  say_once("the trace in \"{}\" ends early: {}", file_.path(), std::strerror(error));
} catch (const std::bad_alloc&) {
  write_to_stderr("tessera: the trace ends early, for lack of memory\n");
}

}  // namespace tessera::observation

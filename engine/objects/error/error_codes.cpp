#include "engine/objects/error/error_codes.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "core/base/immortal.hpp"
#include "engine/objects/error/class_texts.hpp"

namespace tessera {
namespace {

struct UserCode {
  int error_class;
  std::string text{};
};

// Any thread may use the registry at any time, even while another is in the library without the lock.
struct Registry {
  std::mutex mutex;
  std::map<int, UserCode> user_codes;
  std::map<int, std::string> latest_failures;
  int last_class = MPI_ERR_LASTCODE;
};

Registry& registry() {
  static Immortal<Registry> instance;
  return *instance;
}

UserCode& user_code(const char* name, int code) {
  const auto found = registry().user_codes.find(code);
  if (found == registry().user_codes.end())
    fail(MPI_ERR_ARG, "{} is {}, which the program has not added", name, code);
  return found->second;
}

int next_code() {
  const auto& codes = registry().user_codes;
  return (codes.empty() ? MPI_ERR_LASTCODE : codes.rbegin()->first) + 1;
}

void erase_code(int code) {
  auto& codes = registry().user_codes;
  if (!codes.at(code).text.empty())
    fail(MPI_ERR_ARG, "{} still has a string; call MPI_Remove_error_string first", code);
  codes.erase(code);
  registry().last_class = MPI_ERR_LASTCODE;
  for (const auto& [number, entry] : codes)
    registry().last_class = std::max(registry().last_class, entry.error_class);
}

}  // namespace

int class_of(int code) {
  if (predefined_class_text(code) != nullptr) return code;
  const std::scoped_lock lock{registry().mutex};
  return user_code("errorcode", code).error_class;
}

std::string error_string(int code) {
  const std::scoped_lock lock{registry().mutex};
  const char* text = predefined_class_text(code);
  if (text == nullptr) return user_code("errorcode", code).text;
  const auto latest = registry().latest_failures.find(code);
  return latest == registry().latest_failures.end()
             ? text
             : fmt::format("{} (most recently in {})", text, latest->second);
}

std::string class_text(int code) {
  if (const char* text = predefined_class_text(code)) return text;
  const std::scoped_lock lock{registry().mutex};
  const auto found = registry().user_codes.find(code);
  const bool has_text = found != registry().user_codes.end() && !found->second.text.empty();
  return has_text ? found->second.text : fmt::format("error code {}", code);
}

void remember_failure(int error_class, std::string details) {
  const std::scoped_lock lock{registry().mutex};
  registry().latest_failures[error_class] = std::move(details);
}

Error caught_error() try {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::length_error&) {
    throw std::bad_alloc();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {MPI_ERR_INTERN, error.what()};
  }
} catch (const std::bad_alloc&) {
  return {MPI_ERR_NO_MEM, "out of memory"};  // Short enough for a string to hold without allocating.
}

int class_of_caught() noexcept try {
  const Error error = caught_error();
  remember_failure(error.error_class(), error.what());
  return error.error_class();
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
} catch (...) {  // From a user's callback.
  return MPI_ERR_OTHER;
}

int add_error_class() {
  const std::scoped_lock lock{registry().mutex};
  const int code = next_code();
  registry().user_codes.emplace(code, UserCode{code});
  return registry().last_class = code;
}

int add_error_code(int error_class) {
  const std::scoped_lock lock{registry().mutex};
  if (predefined_class_text(error_class) == nullptr &&
      user_code("errorclass", error_class).error_class != error_class)
    fail(MPI_ERR_ARG, "errorclass is {}, which is a code and not a class", error_class);
  const int code = next_code();
  registry().user_codes.emplace(code, UserCode{error_class});
  return code;
}

void add_error_string(int code, std::string_view text) {
  if (text.size() >= MPI_MAX_ERROR_STRING)
    fail(MPI_ERR_ARG, "string has {} characters, but at most {} fit", text.size(), MPI_MAX_ERROR_STRING - 1);
  const std::scoped_lock lock{registry().mutex};
  user_code("errorcode", code).text = text;
}

void remove_error_class(int error_class) {
  const std::scoped_lock lock{registry().mutex};
  if (user_code("errorclass", error_class).error_class != error_class)
    fail(MPI_ERR_ARG, "errorclass is {}, which is a code and not a class", error_class);
  for (const auto& [code, entry] : registry().user_codes) {
    if (entry.error_class == error_class && code != error_class)
      fail(MPI_ERR_ARG, "errorclass {} still has the code {}; call MPI_Remove_error_code first", error_class,
           code);
  }
  erase_code(error_class);
}

void remove_error_code(int code) {
  const std::scoped_lock lock{registry().mutex};
  if (user_code("errorcode", code).error_class == code)
    fail(MPI_ERR_ARG, "errorcode is {}, which is a class", code);
  erase_code(code);
}

void remove_error_string(int code) {
  const std::scoped_lock lock{registry().mutex};
  user_code("errorcode", code).text.clear();
}

int& last_used_error_code() { return registry().last_class; }

}  // namespace tessera

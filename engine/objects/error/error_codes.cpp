#include "engine/objects/error/error_codes.hpp"

#include <tessera/extensions.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "core/base/immortal.hpp"

namespace tessera {
namespace {

struct ClassText {
  int error_class;
  const char* text;
};

constexpr ClassText texts[] = {
    {MPI_SUCCESS, "no error"},
    {MPI_ERR_BUFFER, "invalid buffer"},
    {MPI_ERR_COUNT, "invalid count"},
    {MPI_ERR_TYPE, "invalid datatype"},
    {MPI_ERR_TAG, "invalid tag"},
    {MPI_ERR_COMM, "invalid communicator"},
    {MPI_ERR_RANK, "invalid rank"},
    {MPI_ERR_REQUEST, "invalid request"},
    {MPI_ERR_ROOT, "invalid root"},
    {MPI_ERR_GROUP, "invalid group"},
    {MPI_ERR_OP, "invalid operator"},
    {MPI_ERR_TOPOLOGY, "invalid topology"},
    {MPI_ERR_DIMS, "invalid dimensions"},
    {MPI_ERR_ARG, "invalid argument"},
    {MPI_ERR_UNKNOWN, "unknown error"},
    {MPI_ERR_TRUNCATE, "message truncated"},
    {MPI_ERR_OTHER, "error of no other class"},
    {MPI_ERR_INTERN, "internal error"},
    {MPI_ERR_PENDING, "request still pending"},
    {MPI_ERR_IN_STATUS, "the statuses hold the errors"},
    {MPI_ERR_ACCESS, "permission denied"},
    {MPI_ERR_AMODE, "invalid access mode"},
    {MPI_ERR_ASSERT, "invalid assertion"},
    {MPI_ERR_BAD_FILE, "invalid file name"},
    {MPI_ERR_BASE, "invalid base address"},
    {MPI_ERR_CONVERSION, "a data conversion function failed"},
    {MPI_ERR_DISP, "invalid displacement"},
    {MPI_ERR_DUP_DATAREP, "data representation already defined"},
    {MPI_ERR_FILE_EXISTS, "file exists"},
    {MPI_ERR_FILE_IN_USE, "file in use"},
    {MPI_ERR_FILE, "invalid file"},
    {MPI_ERR_INFO_KEY, "invalid info key"},
    {MPI_ERR_INFO_NOKEY, "no such info key"},
    {MPI_ERR_INFO_VALUE, "invalid info value"},
    {MPI_ERR_INFO, "invalid info object"},
    {MPI_ERR_IO, "input or output failed"},
    {MPI_ERR_KEYVAL, "invalid attribute key"},
    {MPI_ERR_LOCKTYPE, "invalid lock type"},
    {MPI_ERR_NAME, "no such service name"},
    {MPI_ERR_NO_MEM, "out of memory"},
    {MPI_ERR_NOT_SAME, "ranks gave different arguments to a collective call"},
    {MPI_ERR_NO_SPACE, "no space left"},
    {MPI_ERR_NO_SUCH_FILE, "no such file"},
    {MPI_ERR_PORT, "invalid port"},
    {MPI_ERR_QUOTA, "quota exceeded"},
    {MPI_ERR_READ_ONLY, "file is read-only"},
    {MPI_ERR_RMA_ATTACH, "memory cannot be attached"},
    {MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"},
    {MPI_ERR_RMA_RANGE, "target memory lies outside the window"},
    {MPI_ERR_RMA_SHARED, "memory cannot be shared"},
    {MPI_ERR_RMA_SYNC, "wrong synchronisation of one-sided calls"},
    {MPI_ERR_SERVICE, "invalid service name"},
    {MPI_ERR_SIZE, "invalid size"},
    {MPI_ERR_SPAWN, "processes could not be started"},
    {MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"},
    {MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"},
    {MPI_ERR_WIN, "invalid window"},
    {MPI_ERR_RMA_FLAVOR, "window of the wrong flavour"},
    {MPI_ERR_PROC_ABORTED, "a peer has aborted"},
    {MPI_ERR_VALUE_TOO_LARGE, "value too large to store"},
    {MPI_ERR_SESSION, "invalid session"},
    {MPI_ERR_ERRHANDLER, "invalid error handler"},
    {MPI_ERR_ABI, "error in the binary interface"},
    {MPIX_ERR_PROC_FAILED, "a process has died"},
    {MPIX_ERR_PROC_FAILED_PENDING, "a process that might match the pending request has died"},
    {MPIX_ERR_REVOKED, "the communicator has been revoked"},
    {MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be initialised"},
    {MPI_T_ERR_NOT_ACCESSIBLE, "not accessible now"},
    {MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not initialised"},
    {MPI_T_ERR_NOT_SUPPORTED, "not supported by the tool interface"},
    {MPI_T_ERR_MEMORY, "the tool interface is out of memory"},
    {MPI_T_ERR_INVALID, "invalid use of the tool interface"},
    {MPI_T_ERR_INVALID_INDEX, "invalid index"},
    {MPI_T_ERR_INVALID_ITEM, "invalid item"},
    {MPI_T_ERR_INVALID_SESSION, "invalid tool session"},
    {MPI_T_ERR_INVALID_HANDLE, "invalid tool handle"},
    {MPI_T_ERR_INVALID_NAME, "invalid name"},
    {MPI_T_ERR_OUT_OF_HANDLES, "no tool handles left"},
    {MPI_T_ERR_OUT_OF_SESSIONS, "no tool sessions left"},
    {MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"},
    {MPI_T_ERR_CVAR_SET_NEVER, "the variable can never be set"},
    {MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written"},
    {MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"},
    {MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and written at once"},
    {MPI_ERR_LASTCODE, "last predefined error code"},
};

// Null if there is no such class.
const char* predefined_class_text(int error_class) {
  for (const ClassText& entry : texts)
    if (entry.error_class == error_class) return entry.text;
  return nullptr;
}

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

void require_user_class(int error_class) {
  if (user_code("errorclass", error_class).error_class != error_class)
    fail(MPI_ERR_ARG, "errorclass is {}, which is a code and not a class", error_class);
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
  if (predefined_class_text(error_class) == nullptr) require_user_class(error_class);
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
  require_user_class(error_class);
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

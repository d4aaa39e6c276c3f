// What the store of pmi.h takes on either wire protocol.
#pragma once

#include <algorithm>
#include <cctype>
#include <exception>
#include <string>
#include <tessera/pmi.hpp>

#include "replies.hpp"

namespace tessera::pmi_wire {

// All launchers advertise 64, which counts the final zero.
inline constexpr std::size_t longest_whole_key = 63;

// On the wire all ranks share one set of keys.
inline constexpr std::size_t longest_key_prefix = sizeof "r2147483647-" - 1;
inline std::string key_of(int rank, const char* key) {
  return std::string("r").append(std::to_string(rank)).append("-").append(key);
}

// Whether a text can go into a request as it is.
inline bool is_plain_key(std::string_view key) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == '-' || letter == '.';
  };
  return !key.empty() && key.size() <= longest_whole_key && std::ranges::all_of(key, is_plain);
}

inline int outcome_of(const Reply& reply) { return reply.succeeded() ? MPI_SUCCESS : MPI_ERR_OTHER; }

// The end of a `get`.
inline int copy_value(const Reply& reply, std::size_t room, void* value, std::size_t* bytes) {
  const std::optional<std::string_view> text = reply.find("value");
  if (!reply.succeeded() || !text) return MPI_ERR_NAME;
  if (text->size() > room) return MPI_ERR_TRUNCATE;
  *bytes = text->copy(static_cast<char*>(value), room);
  return MPI_SUCCESS;
}

// The end of an `attribute`.
inline const char* keep_value(const Reply& reply, std::string& kept) {
  const std::optional<std::string_view> text = reply.find("value");
  return reply.succeeded() && text ? kept.assign(*text).c_str() : nullptr;
}

// No exception may cross a component's table.
template <class Result, class Work>
Result guarded(Result on_failure, Work work) try {
  return work();
} catch (const std::exception& failure) {
  plugin::verbose(1, "%s", failure.what());
  return on_failure;
}

}  // namespace tessera::pmi_wire

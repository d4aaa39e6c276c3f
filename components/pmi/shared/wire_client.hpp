// What the clients of PMI-1 and PMI-2 share.
#pragma once

#include <functional>
#include <tessera/pmi.hpp>

#include "connection.hpp"

namespace tessera::pmi_wire {

// All launchers advertise 64, which counts the final zero.
inline constexpr std::size_t longest_whole_key = 63;

// On the wire all ranks share one set of keys, so each key gets its rank as a prefix.
inline constexpr std::size_t longest_key_prefix = sizeof "r2147483647-" - 1;
std::string key_of(int rank, const char* key);

// Under this key, a parent has its message put into its children's store.
inline constexpr const char* parent_key = "tessera-parent";

// Whether a text can go into a request as it is.
bool is_plain_key(std::string_view key);

std::vector<std::pair<std::string, std::string>> info_of(const tessera_pmi_program& program);

class WireClient {
 public:
  // PMI-1's requests, which Hydra also takes from a client of PMI-2.
  void abort(int code) const;
  int fence();
  int spawn(tessera_pmi_spawn* order);

 protected:
  // These turn a reply into what a function of pmi.h returns.
  static int outcome_of(const Reply& reply) { return reply.succeeded() ? MPI_SUCCESS : MPI_ERR_OTHER; }
  static int outcome_of_get(const Reply& reply, std::size_t room, void* value, std::size_t* bytes);
  static int outcome_of_spawn(tessera_pmi_spawn* order, const std::function<Reply()>& ask);
  int outcome_of_name(const Reply& reply, const char** port = nullptr);
  const char* text_of(const Reply& reply);

  Connection connection_;
  int rank_ = 0;

 private:
  std::string latest_text_;
};

}  // namespace tessera::pmi_wire

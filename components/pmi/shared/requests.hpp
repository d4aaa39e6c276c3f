// Spawning, names and the store of pmi.h, by the requests of launch.h.
#pragma once

#include <sys/uio.h>
#include <sys/un.h>
#include <tessera/launch.h>
#include <tessera/pmi.h>

#include <optional>
#include <string>
#include <string_view>

namespace tessera::native {

// Each request makes a connection of its own.
class Requests {
 public:
  // Call one of these first: a singleton the first, a rank the second once `job` has its rank.
  void set_server(const tessera_launch_header& header, int universe_size);
  void offer_store(const tessera_launch_header& header, int memfd, std::uint32_t round, tessera_pmi_job* job);

  int put(const char* key, const void* value, std::size_t bytes) const;
  int fence() const;
  int get(std::int32_t rank, const char* key, void* value, std::size_t* bytes) const;
  int is_first(std::uint64_t subject) const;

  int spawn(tessera_pmi_spawn* order) noexcept;
  const char* spawn_failure(std::uint64_t job) noexcept;
  const char* parent_message() noexcept;
  int publish_name(const char* service, const char* port);
  int unpublish_name(const char* service, const char* port);
  int look_up_name(const char* service, const char** port);

 private:
  using Outcome = std::optional<std::uint32_t>;  // Empty if the launcher is out of reach.

  tessera_launch_request request_of(std::uint32_t kind, std::string_view key = "") const;
  Outcome ask(tessera_launch_request request, iovec value = {}, iovec* room = nullptr) const;
  Outcome ask_for_text(const tessera_launch_request& request, std::string value = "");
  int ask_about_name(std::uint32_t kind, const char* service, const char* port);

  tessera_launch_request blank_{};  // Has only the fields that identify this rank.
  sockaddr_un address_{};
  uid_t launchers_user_ = 0;
  int universe_size_ = 1;
  bool has_parent_ = false;
  char reply_text_[4096] = {};
};

}  // namespace tessera::native

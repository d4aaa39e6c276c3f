#include "requests.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tessera/descriptor.hpp>
#include <tessera/pmi.hpp>

namespace tessera::native {
namespace {

constinit tessera_launch_request blank{};  // Says who asks.
constinit sockaddr_un address{};
constinit uid_t launchers_user = 0;
constinit int universe = 1;
constinit bool has_parent = false;
constinit char latest_text[4096] = {};  // Of a reply.

class Connection {
 public:
  // Anyone may take the socket's name once the launcher has gone, and must not be told the cookie.
  bool open() const {
    const auto length =
        static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + std::strlen(address.sun_path + 1));
    if (TEMP_FAILURE_RETRY(::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), length)) !=
        0)
      return false;
    ucred peer{};
    socklen_t bytes = sizeof peer;
    return ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 &&
           peer.uid == launchers_user;
  }

  ssize_t send(iovec head, iovec value) const {
    iovec parts[] = {head, value};
    const msghdr packet = packet_of(parts);
    return TEMP_FAILURE_RETRY(::sendmsg(socket_.get(), &packet, MSG_NOSIGNAL));
  }

  ssize_t receive(iovec head, iovec value) const {
    iovec parts[] = {head, value};
    msghdr packet = packet_of(parts);
    return TEMP_FAILURE_RETRY(::recvmsg(socket_.get(), &packet, 0));
  }

 private:
  static msghdr packet_of(iovec (&parts)[2]) {
    msghdr packet{};
    packet.msg_iov = parts;
    packet.msg_iovlen = std::size(parts);
    return packet;
  }

  plugin::Descriptor socket_{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)};
};

tessera_launch_request request_of(std::uint32_t kind, std::string_view key = "") {
  tessera_launch_request request = blank;
  request.kind = kind;
  key.copy(request.key, sizeof request.key - 1);
  return request;
}

// Returns the outcome, unless the launcher is out of reach. `room` shrinks to the reply's value.
std::optional<std::uint32_t> ask(tessera_launch_request request, iovec value = {}, iovec* room = nullptr) {
  constexpr int attempts = 5;  // The launcher hangs up on a rank that is held up before it can send.
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Connection connection;
    if (!connection.open()) break;
    if (connection.send({&request, sizeof request}, value) < 0) continue;
    tessera_launch_reply reply{};
    const ssize_t bytes = connection.receive({&reply, sizeof reply}, room ? *room : iovec{});
    if (bytes < ssize_t{sizeof reply}) continue;
    if (room) room->iov_len = bytes - sizeof reply;
    return reply.outcome;
  }
  plugin::note(
      "mpiexec does not answer on its socket; has a wrapper changed the user or the network namespace?");
  return std::nullopt;
}

int error_class(std::optional<std::uint32_t> outcome, int for_no) {
  if (outcome == TESSERA_REPLY_YES) return MPI_SUCCESS;
  return outcome == TESSERA_REPLY_NO ? for_no : MPI_ERR_OTHER;
}

// For a value of any length. The reply's becomes `latest_text`.
std::optional<std::uint32_t> ask_for_text(const tessera_launch_request& request, std::string value = "") {
  constexpr std::size_t most = TESSERA_REQUEST_VALUE_BYTES;
  for (; value.size() > most; value.erase(0, most))
    if (ask(request_of(TESSERA_REQUEST_PART), {value.data(), most}) != TESSERA_REPLY_YES) return std::nullopt;
  iovec room{latest_text, sizeof latest_text - 1};
  const std::optional<std::uint32_t> outcome = ask(request, {value.data(), value.size()}, &room);
  latest_text[outcome ? room.iov_len : 0] = '\0';
  return outcome;
}

int ask_about_name(std::uint32_t kind, const char* service, const char* port) {
  return error_class(ask_for_text(request_of(kind), std::string(service) + '\0' + port), MPI_ERR_NAME);
}

std::string fields_of(const tessera_pmi_spawn& order) {
  std::string fields;
  const auto add = [&](const char* kind, std::string_view text) {
    fields.append(kind).append("=").append(text).push_back('\0');
  };
  const auto add_all = [&](const char* kind, const char* const* texts) {
    for (; texts && *texts; ++texts) add(kind, *texts);
  };
  add("message", order.message);
  add("universe", std::to_string(universe));
  add_all("inherit", environ);
  for (const tessera_pmi_program* program : std::span(order.programs, order.program_count)) {
    add("program", std::to_string(program->count));
    add_all("argument", program->command);
    add("folder", program->folder);
    add_all("variable", program->environment);
    for (const char* const* hint = program->hints; *hint; hint += 2)
      add("hint", std::string(hint[0]) + '=' + hint[1]);
  }
  return fields;
}

}  // namespace

void reach_server(const tessera_launch_header& header, int universe_size) {
  blank.cookie = header.cookie;
  address.sun_family = AF_UNIX;
  if (header.size >= offsetof(tessera_launch_header, request_socket) + sizeof header.request_socket)
    std::memcpy(address.sun_path + 1, header.request_socket, sizeof header.request_socket);
  launchers_user = ::geteuid();
  universe = universe_size;
  has_parent = header.size > offsetof(tessera_launch_header, spawned) && header.spawned != 0;
}

void offer_store(const tessera_launch_header& header, int memfd, std::uint32_t round, tessera_pmi_job* job) {
  reach_server(header, header.universe_size);
  blank.rank = job->rank;
  blank.round = round;
  if (struct stat status{}; ::fstat(memfd, &status) == 0) launchers_user = status.st_uid;

  job->longest_key = TESSERA_REQUEST_KEY_BYTES - 1;
  job->longest_value = TESSERA_REQUEST_VALUE_BYTES;
  job->text_only = 0;
  job->gets_wait = 1;
  job->gets_overlap = 1;
}

int put(const char* key, const void* value, std::size_t bytes) {
  return error_class(ask(request_of(TESSERA_REQUEST_PUT, key), {const_cast<void*>(value), bytes}),
                     MPI_ERR_OTHER);
}

int fence() { return error_class(ask(request_of(TESSERA_REQUEST_FENCE)), MPI_ERR_PROC_ABORTED); }

int get(std::int32_t rank, const char* key, void* value, std::size_t* bytes) {
  tessera_launch_request request = request_of(TESSERA_REQUEST_GET, key);
  request.owner = rank;
  iovec room{value, TESSERA_REQUEST_VALUE_BYTES};
  const int error = error_class(ask(request, {}, &room), MPI_ERR_NAME);
  if (error == MPI_SUCCESS) *bytes = room.iov_len;
  return error;
}

// Better twice than never.
int is_first(std::uint64_t subject) {
  tessera_launch_request request = request_of(TESSERA_REQUEST_IS_FIRST);
  request.subject = subject;
  return ask(request) != TESSERA_REPLY_NO;
}

int spawn(tessera_pmi_spawn* order) noexcept {
  const std::optional<std::uint32_t> outcome =
      ask_for_text(request_of(TESSERA_REQUEST_SPAWN), fields_of(*order));
  if (outcome == TESSERA_REPLY_YES) {
    order->job = std::strtoull(latest_text, nullptr, 10);
    return MPI_SUCCESS;
  }
  std::string_view(outcome == TESSERA_REPLY_NO ? latest_text
                                               : "mpiexec does not answer, or is too old to spawn")
      .copy(order->problem, sizeof order->problem - 1);
  return MPI_ERR_SPAWN;
}

const char* spawn_failure(std::uint64_t job) noexcept {
  tessera_launch_request request = request_of(TESSERA_REQUEST_SPAWN_FAILURE);
  request.subject = job;
  const std::optional<std::uint32_t> outcome = ask_for_text(request);
  if (!outcome) return "mpiexec is gone";
  return outcome == TESSERA_REPLY_YES ? latest_text : nullptr;
}

const char* parent_message() noexcept {
  if (!has_parent) return nullptr;
  const std::optional<std::uint32_t> outcome = ask_for_text(request_of(TESSERA_REQUEST_PARENT));
  if (!outcome) plugin::fatal("a spawned rank cannot ask mpiexec for its parent");
  return outcome == TESSERA_REPLY_YES ? latest_text : nullptr;
}

int publish_name(const char* service, const char* port) noexcept {
  return ask_about_name(TESSERA_REQUEST_PUBLISH, service, port);
}

int unpublish_name(const char* service, const char* port) noexcept {
  return ask_about_name(TESSERA_REQUEST_UNPUBLISH, service, port);
}

int look_up_name(const char* service, const char** port) noexcept {
  *port = latest_text;
  return ask_about_name(TESSERA_REQUEST_LOOK_UP, service, "");
}

}  // namespace tessera::native

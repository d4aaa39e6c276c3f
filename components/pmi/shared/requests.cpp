#include "requests.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>
#include <tessera/descriptor.hpp>
#include <tessera/pmi.hpp>

namespace tessera::native {
namespace {

class Connection {
 public:
  // Anyone may take the socket's name once the launcher has gone, and must not be told the cookie.
  bool open(const sockaddr_un& address, uid_t launchers_user) const {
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

int error_class(std::optional<std::uint32_t> outcome, int for_no) {
  if (outcome == TESSERA_REPLY_YES) return MPI_SUCCESS;
  return outcome == TESSERA_REPLY_NO ? for_no : MPI_ERR_OTHER;
}

std::string fields_of(const tessera_pmi_spawn& order, int universe_size) {
  std::string fields;
  const auto add = [&](const char* kind, std::string_view text) {
    fields.append(kind).append("=").append(text).push_back('\0');
  };
  const auto add_all = [&](const char* kind, const char* const* texts) {
    for (; texts && *texts; ++texts) add(kind, *texts);
  };
  add("message", order.message);
  add("universe", std::to_string(universe_size));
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

tessera_launch_request Requests::request_of(std::uint32_t kind, std::string_view key) const {
  tessera_launch_request request = blank_;
  request.kind = kind;
  key.copy(request.key, sizeof request.key - 1);
  return request;
}

// `room` shrinks to the reply's value.
Requests::Outcome Requests::ask(tessera_launch_request request, iovec value, iovec* room) const {
  constexpr int attempts = 5;  // The launcher hangs up on a rank that is held up before it can send.
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Connection connection;
    if (!connection.open(address_, launchers_user_)) break;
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

// For a value of any length. The reply's value goes to `reply_text_`.
Requests::Outcome Requests::ask_for_text(const tessera_launch_request& request, std::string value) {
  constexpr std::size_t most = TESSERA_REQUEST_VALUE_BYTES;
  for (; value.size() > most; value.erase(0, most))
    if (ask(request_of(TESSERA_REQUEST_PART), {value.data(), most}) != TESSERA_REPLY_YES) return std::nullopt;
  iovec room{reply_text_, sizeof reply_text_ - 1};
  const Outcome outcome = ask(request, {value.data(), value.size()}, &room);
  reply_text_[outcome ? room.iov_len : 0] = '\0';
  return outcome;
}

int Requests::ask_about_name(std::uint32_t kind, const char* service, const char* port) {
  return error_class(ask_for_text(request_of(kind), std::string(service) + '\0' + port), MPI_ERR_NAME);
}

void Requests::set_server(const tessera_launch_header& header, int universe_size) {
  blank_.cookie = header.cookie;
  address_.sun_family = AF_UNIX;
  std::memcpy(address_.sun_path + 1, header.request_socket, sizeof header.request_socket);
  launchers_user_ = ::geteuid();
  universe_size_ = universe_size;
  has_parent_ = header.spawned != 0;
}

void Requests::offer_store(const tessera_launch_header& header, int memfd, std::uint32_t round,
                           tessera_pmi_job* job) {
  set_server(header, header.universe_size);
  blank_.rank = job->rank;
  blank_.round = round;
  if (struct stat status{}; ::fstat(memfd, &status) == 0) launchers_user_ = status.st_uid;

  job->longest_key = TESSERA_REQUEST_KEY_BYTES - 1;
  job->longest_value = TESSERA_REQUEST_VALUE_BYTES;
  job->text_only = 0;
  job->gets_wait = 1;
  job->gets_overlap = 1;
}

int Requests::put(const char* key, const void* value, std::size_t bytes) const {
  return error_class(ask(request_of(TESSERA_REQUEST_PUT, key), {const_cast<void*>(value), bytes}),
                     MPI_ERR_OTHER);
}

int Requests::fence() const {
  return error_class(ask(request_of(TESSERA_REQUEST_FENCE)), MPI_ERR_PROC_ABORTED);
}

int Requests::get(std::int32_t rank, const char* key, void* value, std::size_t* bytes) const {
  tessera_launch_request request = request_of(TESSERA_REQUEST_GET, key);
  request.owner = rank;
  iovec room{value, TESSERA_REQUEST_VALUE_BYTES};
  const int error = error_class(ask(request, {}, &room), MPI_ERR_NAME);
  if (error == MPI_SUCCESS) *bytes = room.iov_len;
  return error;
}

// If the launcher does not answer, a message printed twice is better than none.
int Requests::is_first(std::uint64_t subject) const {
  tessera_launch_request request = request_of(TESSERA_REQUEST_IS_FIRST);
  request.subject = subject;
  return ask(request) != TESSERA_REPLY_NO;
}

int Requests::spawn(tessera_pmi_spawn* order) noexcept {
  const Outcome outcome = ask_for_text(request_of(TESSERA_REQUEST_SPAWN), fields_of(*order, universe_size_));
  if (outcome == TESSERA_REPLY_YES) {
    order->job = std::strtoull(reply_text_, nullptr, 10);
    return MPI_SUCCESS;
  }
  std::string_view(outcome == TESSERA_REPLY_NO ? reply_text_ : "mpiexec does not answer")
      .copy(order->problem, sizeof order->problem - 1);
  return MPI_ERR_SPAWN;
}

const char* Requests::spawn_failure(std::uint64_t job) noexcept {
  tessera_launch_request request = request_of(TESSERA_REQUEST_SPAWN_FAILURE);
  request.subject = job;
  const Outcome outcome = ask_for_text(request);
  if (!outcome) return "mpiexec is gone";
  return outcome == TESSERA_REPLY_YES ? reply_text_ : nullptr;
}

const char* Requests::parent_message() noexcept {
  if (!has_parent_) return nullptr;
  const Outcome outcome = ask_for_text(request_of(TESSERA_REQUEST_PARENT));
  if (!outcome) plugin::fatal("a spawned rank cannot ask mpiexec for its parent");
  return outcome == TESSERA_REPLY_YES ? reply_text_ : nullptr;
}

int Requests::publish_name(const char* service, const char* port) {
  return ask_about_name(TESSERA_REQUEST_PUBLISH, service, port);
}

int Requests::unpublish_name(const char* service, const char* port) {
  return ask_about_name(TESSERA_REQUEST_UNPUBLISH, service, port);
}

int Requests::look_up_name(const char* service, const char** port) {
  *port = reply_text_;
  return ask_about_name(TESSERA_REQUEST_LOOK_UP, service, "");
}

}  // namespace tessera::native

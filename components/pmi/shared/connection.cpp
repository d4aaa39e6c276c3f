#include "connection.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <tessera/pmi.hpp>
#include <tessera/quiet_thread.hpp>
#include <tessera/sockets/socket.hpp>
#include <tessera/text.hpp>

#include "inheritance.hpp"
#include "orphan.hpp"

namespace tessera::pmi_wire {
namespace {

using namespace pmi_shared;

constexpr std::size_t longest_line = std::size_t{1} << 20;
constexpr int seconds_to_greet = 60;  // Later answers may wait for other ranks, however long those take.

int connect_to(const std::string& host_and_port) {
  const std::size_t colon = host_and_port.rfind(':');
  if (colon == host_and_port.npos) throw Failure("that is not HOST:PORT");
  const std::string host = host_and_port.substr(0, colon);
  const std::string port = host_and_port.substr(colon + 1);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &first))
    throw Failure(::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, ::freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = first; address; address = address->ai_next) {
    const int socket = ::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (TEMP_FAILURE_RETRY(::connect(socket, address->ai_addr, address->ai_addrlen)) == 0) return socket;
    error = errno;
    ::close(socket);
  }
  throw Failure(std::strerror(error));
}

int required_number(const char* variable) {
  const std::optional<int> number = number_in_environment(variable);
  if (!number) throw Failure(std::string(variable) + " is not set to a number");
  return *number;
}

[[noreturn]] void fail_as_closed(bool greeted) {
  throw Failure(greeted ? "the launcher closed the connection"
                        : "the launcher closed the connection. It may not speak this protocol, or this task "
                          "has run an MPI program before: launch each program by itself");
}

// Leaves out the values, since one may hold the job's secret.
void trace(std::string_view request) {
  request =
      request.substr(0, std::min({request.find("value="), request.find("port="), request.find("preput")}));
  plugin::verbose(2, "request %.*s", static_cast<int>(request.size()), request.data());
}

Reply expect(Reply reply, std::string_view answer) {
  if (reply.command() != answer)
    throw Failure("the launcher answered \"" + std::string(reply.command().substr(0, 40)) +
                  "\" instead of \"" + std::string(answer) + '"');
  return reply;
}

}  // namespace

// Hydra's ranks inherit Slurm's variables if srun has started its proxies.
bool is_under_hydra() { return std::getenv("MPI_LOCALNRANKS") != nullptr; }

std::optional<int> number_in_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return plugin::to_integer<int>(value ? value : "");
}

int Connection::join(tessera_pmi_job* job, const std::function<void()>& greet) {
  const bool inherited = std::getenv("PMI_FD") != nullptr;
  const char* variable = inherited ? "PMI_FD" : "PMI_PORT";
  if (!std::getenv(variable)) return plugin::absent(job, "neither PMI_FD nor PMI_PORT is set");
  try {
    const int descriptor = number_in_environment("PMI_FD").value_or(-1);
    const bool is_open = plugin::sockets::is_connected(descriptor);
    if (is_marked_as_taken(variable) || (!is_open && is_taken_by_ancestor(variable)))
      return decline_as_child(job);
    if (inherited && !is_open) {
      // Then it is left over from whatever started that launcher.
      if (std::getenv("PMIX_RANK")) return plugin::absent(job, "the descriptor in PMI_FD is closed");
      throw Failure(
          "that descriptor is not an open socket. Let wrappers keep it open, or unset the variable");
    }

    if (inherited) {
      socket_ = descriptor;
      ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
      job->rank = required_number("PMI_RANK");
      job->job_size = required_number("PMI_SIZE");
    } else {
      job->rank = required_number("PMI_ID");
      job->job_size = 0;
      socket_ = connect_to(std::getenv(variable));
    }
    job->text_only = 1;
    job->spawns_blindly = 1;
    job->signals_deaths = is_under_hydra();
    greet();
    watch(job->rank);
    mark_as_taken(variable);
    return TESSERA_PMI_JOINED;
  } catch (const std::exception& failure) {
    return plugin::cannot_join(job, "pmi component %s cannot join the job at %s=%.100s: %s.",
                               plugin::this_component().name, variable, std::getenv(variable),
                               failure.what());
  }
}

void Connection::introduce(tessera_pmi_job& job) {
  ask_by_line("cmd=initack pmiid=" + std::to_string(job.rank), "initack");
  for (int line = 0; line < 3; ++line) {  // The size, the rank and a debug level.
    const Reply setting = read_line("set");
    job.job_size = setting.number("size").value_or(job.job_size);
    job.rank = setting.number("rank").value_or(job.rank);
  }
}

void Connection::agree_on_version(int version, int default_subversion) {
  const std::optional<int> offered = number_in_environment("PMI_VERSION");
  const int subversion = offered.value_or(version) == version
                             ? number_in_environment("PMI_SUBVERSION").value_or(default_subversion)
                             : default_subversion;
  const Reply reply = ask_by_line(
      "cmd=init pmi_version=" + std::to_string(version) + " pmi_subversion=" + std::to_string(subversion),
      "response_to_init");
  if (!reply.succeeded() || reply.number("pmi_version").value_or(version) != version)
    throw Failure("the launcher does not speak PMI-" + std::to_string(version) +
                  ". Try MPIR_CVAR_PMI_VERSION=" + (version == 1 ? "2" : "1"));
  greeted_ = true;
}

void Connection::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR && errno != EAGAIN) fail_as_closed(greeted_);
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void Connection::send_line(const std::string& line) const {
  trace(line);
  send(line + '\n');
}

void Connection::send_frame(const std::string& fields) const {
  trace(fields);
  std::string header = std::to_string(fields.size());
  header.resize(frame_header_bytes, ' ');
  send(header + fields);
}

void Connection::receive_more() {
  pollfd wanted{socket_, POLLIN, 0};
  if (TEMP_FAILURE_RETRY(::poll(&wanted, 1, greeted_ ? -1 : seconds_to_greet * 1000)) == 0)
    throw Failure("the launcher did not answer within " + std::to_string(seconds_to_greet) + " seconds");
  char piece[4096];
  const ssize_t bytes = TEMP_FAILURE_RETRY(::recv(socket_, piece, sizeof piece, 0));
  if (bytes <= 0) fail_as_closed(greeted_);
  received_.append(piece, static_cast<std::size_t>(bytes));
}

std::string Connection::read_exactly(std::size_t bytes) {
  while (received_.size() < bytes) receive_more();
  std::string taken = received_.substr(0, bytes);
  received_.erase(0, bytes);
  return taken;
}

Reply Connection::read_line(std::string_view answer) {
  while (received_.find('\n') == received_.npos) {
    if (received_.size() > longest_line) throw Failure("the launcher's answer has no end");
    receive_more();
  }
  std::string line = read_exactly(received_.find('\n') + 1);
  line.pop_back();
  Reply reply = Reply::from_line(line);
  if (!overdue_answer_.empty() && reply.command() == overdue_answer_) {
    overdue_answer_.clear();
    return read_line(answer);
  }
  return expect(std::move(reply), answer);
}

Reply Connection::ask_by_line(const std::string& line, std::string_view answer) {
  send_line(line);
  return read_line(answer);
}

Reply Connection::ask_with_deadline(const std::string& line, std::string_view answer) {
  constexpr int milliseconds = 5000;
  if (!overdue_answer_.empty()) throw Failure("the launcher did not answer the last request about a name");
  send_line(line);
  pollfd wanted{socket_, POLLIN, 0};
  if (TEMP_FAILURE_RETRY(::poll(&wanted, 1, milliseconds)) > 0) return read_line(answer);
  overdue_answer_ = answer;
  throw Failure("the launcher does not answer requests about names");
}

Reply Connection::ask_by_frame(const std::string& command, const std::string& fields) {
  send_frame("cmd=" + command + ';' + fields);
  const std::optional<std::size_t> length = frame_length(read_exactly(frame_header_bytes));
  if (!length) throw Failure("the launcher's answer does not begin with its length");
  return expect(Reply::from_frame(read_exactly(*length)), command + "-response");
}

// Needs a thread, because a rank that computes, or whose peers keep it busy, would never notice a hang-up.
void Connection::watch(int rank) {
  stop_signal_ = ::eventfd(0, EFD_CLOEXEC);
  if (stop_signal_ < 0) throw Failure(std::strerror(errno));
  watcher_ = plugin::start_quiet_thread([this, rank] {
    pollfd events[] = {{socket_, POLLRDHUP, 0}, {stop_signal_, POLLIN, 0}};
    TEMP_FAILURE_RETRY(::poll(events, 2, -1));
    if (events[1].revents == 0 && (events[0].revents & (POLLRDHUP | POLLHUP))) end_without_launcher(rank);
  });
}

void Connection::stop_watching() {
  if (::eventfd_write(stop_signal_, 1) == 0) watcher_.join();
}

}  // namespace tessera::pmi_wire

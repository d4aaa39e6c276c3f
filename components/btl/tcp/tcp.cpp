// Frames over TCP, with connections made on first use.
//
// A rank sends through the first connection that it has with a peer, whoever made it, and reads from all. So
// two ranks that connect at once need not agree on one: each may end up sending through its own.
#include <sys/timerfd.h>

#include <algorithm>
#include <tessera/btl.hpp>
#include <tessera/packets/burst.hpp>
#include <unordered_map>

#include "connector.hpp"
#include "listener.hpp"
#include "stream.hpp"

namespace tessera::tcp {
namespace {

using namespace plugin;

const Param<const char*> if_include{"if_include", "",
                                    "Use only these interfaces: names or subnets, as in eth0,10.1.0.0/16"};
const Param<const char*> if_exclude{"if_exclude", "", "Use none of these interfaces: names or subnets"};
const Param<int> port_min{"port_min",
                          0,
                          "Lowest port to listen on; 0 lets the kernel choose any",
                          {.minimum = 0, .maximum = 65535}};
const Param<int> port_range{"port_range",
                            1024,
                            "How many ports from port_min may be used; each rank of a host needs one",
                            {.minimum = 1, .maximum = 65535}};
const Param<Bytes> eager_limit{"eager_limit", 512_KiB, "Largest message sent before its receive is posted"};

constexpr const char* address_key = "btl_tcp";

// Copying less than this costs less than sending a head and a separate payload.
constexpr std::size_t smallest_direct = 32_KiB;

// Each piece costs a system call, and one of more than 64 KiB, headers included, a second pass through the
// stack.
constexpr std::size_t fragment_bytes = largest_buffered - 512;

// The later frames of a burst wait until they fill a packet or so.
constexpr std::size_t coalesced_bytes = 8_KiB;

// With few connections, reading them saves the system call that would ask which is ready.
constexpr std::size_t most_read_in_turn = 2;
constexpr unsigned reads_per_dispatch = 64;

// Far cheaper than the exact time, and behind it by a few milliseconds at most.
Time coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return Time{std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec}};
}

std::vector<Interface> usable_interfaces() {
  std::vector<Interface> interfaces = list_interfaces();
  std::erase_if(interfaces, [](const Interface& interface) { return !interface.is_usable(); });
  return interfaces;
}

void prepare_encryption() try { require_tls(); } catch (const TlsFailure& failure) {
  fatal("%s", failure.what());
}

// Null unless the job must encrypt.
std::unique_ptr<TlsSession> start_tls(tessera_process peer, Role role) try {
  if (!must_encrypt()) return nullptr;
  const auto [client, server] =
      role == Role::client ? std::pair{job().self(), peer} : std::pair{peer, job().self()};
  return std::make_unique<TlsSession>(role, tls_key(credentials_of(server), job().name_of(client)));
} catch (const TlsFailure& failure) {
  fatal("%s", failure.what());
}

int host_of(tessera_process process) {
  tessera_locality locality;
  job().locate(process, &locality);
  return locality.host;
}

// Another job whose memory cannot be opened counts as being on another host, although loopback reaches it.
bool is_on_this_host(tessera_process process) {
  const tessera_process self = job().self();
  return host_of(process) == host_of(self) ||
         (TESSERA_IS_OF_OTHER_JOB(process) &&
          std::string_view{job().host_name(process)} == job().host_name(self));
}

class Network final : Watcher {
 public:
  struct Endpoint : tessera_btl_endpoint {
    tessera_process peer = 0;
    Stream* stream = nullptr;
    bool connecting = false;
    Burst burst;
  };

  explicit Network(const tessera_btl_host& host) : host_{host} {
    if (job().job_size() == 1 && job().has_met_other_jobs() == 0) throw Declined{"the job has one rank"};
    if (must_encrypt()) prepare_encryption();
    if (!timer_) fatal("cannot make descriptors: %s", std::strerror(errno));
    require_watched(loop_.add(timer_, *this));
    if (!listen()) throw Declined{"the launcher cannot pass on addresses"};
  }

  void reach_further() {
    if (job().host_count() == 1) listen();
  }

  void forget(tessera_process peer) {
    flush();
    connectors_.remove_if([peer](const Connector& connector) { return connector.peer() == peer; });
    streams_.remove_if([peer](const Stream& stream) { return stream.peer() == peer; });
    std::erase(awaiting_address_, peer);
    endpoints_.erase(peer);
  }

  static bool reaches(tessera_process peer) { return peer != job().self(); }

  Endpoint& connect(tessera_process peer) {
    Endpoint& endpoint = endpoints_[peer];
    endpoint.peer = peer;
    endpoint.eager_limit = eager_limit;
    endpoint.smallest_fragment = endpoint.largest_fragment = fragment_bytes;
    endpoint.smallest_direct = smallest_direct;
    endpoint.largest_direct = largest_payload;
    return endpoint;
  }

  void* reserve(Endpoint& endpoint, std::size_t bytes) {
    return has_stream(endpoint) ? endpoint.stream->reserve(bytes) : nullptr;
  }

  static void commit(Endpoint& endpoint, std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    endpoint.stream->append(kind, header, bytes);
    endpoint.stream->flush();
  }

  void commit_lazily(Endpoint& endpoint, std::uint32_t kind, tessera_frame_header header, std::size_t bytes,
                     bool more_follows) {
    endpoint.stream->append(kind, header, bytes);
    if (!endpoint.burst.has_begun()) bursting_.push_back(&endpoint);
    endpoint.burst.add(more_follows, endpoint.stream->unsent() >= coalesced_bytes,
                       [&] { endpoint.stream->flush(); });
  }

  void flush() {
    for (Endpoint* endpoint : bursting_) {
      endpoint->stream->flush();
      endpoint->burst.end();
    }
    bursting_.clear();
  }

  bool send_directly(Endpoint& endpoint, std::uint32_t kind, tessera_frame_header header, const void* payload,
                     std::size_t bytes) {
    return has_stream(endpoint) && endpoint.stream->send_directly(kind, header, payload, bytes);
  }

  bool progress() {
    flush();
    const bool all_streams_are_read = streams_.size() <= most_read_in_turn;
    // A program that seldom calls MPI must not need many calls to reach a dispatch.
    const Time now = coarse_time();
    const bool time_has_passed = std::exchange(last_poll_, now) != now;
    if (time_has_passed) check_for_silence(now);
    if (!all_streams_are_read || ticking_ || time_has_passed || ++reads_since_dispatch_ >= reads_per_dispatch)
      return dispatch();
    bool worked = false;
    for (Stream& stream : streams_) worked |= stream.on_ready();
    return worked;
  }

  int prepare_to_sleep() {
    flush();
    reads_since_dispatch_ = reads_per_dispatch;
    return loop_.descriptor();
  }

  bool count_traffic(std::uint64_t& sent, std::uint64_t& received) const {
    sent = traffic_.sent;
    received = traffic_.received;
    return !is_connecting() && std::ranges::none_of(streams_, &Stream::awaits_rest_of_record);
  }

  bool settle() {
    // A connection that ended before its close frame would make the peer report this process as lost.
    bool settled = std::ranges::none_of(connectors_, &Connector::awaits_welcome);
    for (Stream& stream : streams_) settled &= stream.settle();
    return settled;
  }

 private:
  bool listen() {
    const std::vector<Address> record = listener_.listen_on(addresses_to_offer(), {port_min, port_range});
    if (record.empty())
      fatal("cannot listen on any interface of %s: %s; check %s and %s", job().host_name(job().self()),
            std::strerror(errno), port_min.full_name(), port_range.full_name());
    return job().publish(address_key, record.data(), record.size() * sizeof(Address)) == MPI_SUCCESS;
  }

  // A job on one host listens on loopback alone, unless the user's lists say otherwise.
  std::vector<Address> addresses_to_offer() const {
    std::vector<Address> allowed = allowed_addresses(interfaces_, *if_include, *if_exclude);
    const auto loopback = std::ranges::find_if(allowed, &Address::is_loopback);
    if (job().spans_hosts() == 0 && loopback != allowed.end()) return {*loopback};
    if (!allowed.empty()) return allowed;
    std::string known;
    for (const Interface& interface : interfaces_)
      if (known.find(" " + interface.name) == std::string::npos) known += " " + interface.name;
    static const std::string reason = std::string{if_include.full_name()} + "=\"" + *if_include + "\" and " +
                                      if_exclude.full_name() + "=\"" + *if_exclude +
                                      "\" leave no interface; " + job().host_name(job().self()) +
                                      " has:" + (known.empty() ? " none that is up" : known);
    // A cluster's settings must not stop a job on one host, which may never need this btl.
    if (job().spans_hosts() == 0) throw Declined{reason.c_str()};
    fatal("%s", reason.c_str());
  }

  bool is_connecting() const { return !connectors_.empty() || !awaiting_address_.empty(); }

  bool has_stream(Endpoint& endpoint) {
    if (endpoint.stream == nullptr && !std::exchange(endpoint.connecting, true)) [[unlikely]]
      start_connecting(endpoint.peer);
    return endpoint.stream != nullptr;
  }

  [[gnu::noinline]] void start_connecting(tessera_process peer) {
    const void* record = nullptr;
    std::size_t bytes = 0;
    const int outcome = job().try_lookup(peer, address_key, &record, &bytes);
    set_ticking(true);
    if (outcome == TESSERA_NOT_YET) return awaiting_address_.push_back(peer);
    if (outcome == MPI_ERR_PROC_ABORTED) return host_.lost(&host_, peer, "that process has ended");
    if (outcome != MPI_SUCCESS)
      fatal("rank %u on %s does not run btl tcp; give all ranks the same parameter \"btl\"",
            static_cast<unsigned>(peer), job().host_name(peer));
    std::vector<Address> theirs(bytes / sizeof(Address));
    std::memcpy(static_cast<void*>(theirs.data()), record, theirs.size() * sizeof(Address));
    const std::vector<Address> choices = candidates(theirs, interfaces_, is_on_this_host(peer));
    if (connectors_.emplace_back(loop_, established(), std::bind_front(host_.lost, &host_), peer, choices)
            .tidy(Clock::now()))
      connectors_.pop_back();
  }

  Established established() {
    return [this](tessera_process peer, Descriptor socket, Role role) {
      Traffic& traffic = TESSERA_IS_OF_OTHER_JOB(peer) ? traffic_with_other_jobs_ : traffic_;
      Stream& stream =
          streams_.emplace_back(loop_, host_, traffic, peer, std::move(socket), start_tls(peer, role));
      Endpoint& endpoint = endpoints_[peer];
      if (endpoint.stream == nullptr) endpoint.stream = &stream;
      for (Connector& connector : connectors_)
        if (connector.peer() == peer) connector.stop();
    };
  }

  // It needs no timer, since the runtime calls progress now and then even while the process sleeps.
  void check_for_silence(Time now) {
    if (now < next_silence_check_) return;
    next_silence_check_ = now + silence_limit() / checks_per_silence_limit;
    for (Stream& stream : streams_) stream.check_for_silence(now);
  }

  bool dispatch() {
    reads_since_dispatch_ = 0;
    const bool worked = loop_.dispatch();
    listener_.tidy();
    if (!ticking_) return worked;
    for (const tessera_process peer : std::exchange(awaiting_address_, {}))
      if (endpoints_[peer].stream == nullptr) start_connecting(peer);
    const Time now = Clock::now();
    connectors_.remove_if([now](Connector& connector) { return connector.tidy(now); });
    set_ticking(is_connecting());
    return worked;
  }

  // While connections are being made, a timer ends sleeps, so that their time limits are kept.
  void set_ticking(bool ticking) {
    if (std::exchange(ticking_, ticking) == ticking) return;
    const timespec interval{.tv_sec = 0, .tv_nsec = ticking ? 100'000'000 : 0};
    const itimerspec schedule{interval, interval};
    timerfd_settime(timer_.get(), 0, &schedule, nullptr);
  }

  bool on_ready() override {
    std::uint64_t ticks = 0;
    [[maybe_unused]] const ssize_t ignored = read(timer_.get(), &ticks, sizeof ticks);
    return false;
  }

  const tessera_btl_host& host_;
  EventLoop loop_;
  Descriptor timer_{timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
  bool ticking_ = false;
  unsigned reads_since_dispatch_ = 0;
  Time last_poll_;
  Time next_silence_check_;
  std::vector<Interface> interfaces_ = usable_interfaces();
  Listener listener_{loop_, established()};
  std::vector<tessera_process> awaiting_address_;
  std::list<Connector> connectors_;
  std::list<Stream> streams_;
  std::unordered_map<tessera_process, Endpoint> endpoints_;
  std::vector<Endpoint*> bursting_;
  Traffic traffic_;
  Traffic traffic_with_other_jobs_;  // Not reported, since no launcher sees both sides of it.
};

constexpr tessera_btl table = btl_table<Network>(TESSERA_BTL_OTHER_JOBS | TESSERA_BTL_ENCRYPTS);

}  // namespace
}  // namespace tessera::tcp

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "tcp",
                  .description = "Messages between hosts, over TCP", .priority = 20,
                  .interface = &tessera::tcp::table, .needed_when = "remote_peers")

// Frames between the processes of one host, through lock-free queues in shared memory.
//
// Each process has an inbox that all others write to, so memory grows with ranks and not with pairs. A sender
// that proves busy moves to a ring of its own, where it needs no atomic read-modify-write. A receiver that
// has all its rings in use recalls the idle ones while its inbox is busy. Processes of remote jobs always use
// the inbox: a ring would stay in the host's memory after its sender had gone.
#include <algorithm>
#include <string>
#include <tessera/btl.hpp>
#include <tessera/doorbell.hpp>
#include <tessera/shm/adaptive_copy.hpp>
#include <unordered_map>
#include <vector>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "inbox.hpp"

namespace tessera::sm {
namespace {

using namespace plugin;

const Param<Bytes> eager_limit{"eager_limit", 128_KiB, "Largest message sent before its receive is posted"};
const Param<Bytes> smallest_fragment{"smallest_fragment",
                                     8_KiB,
                                     "Messages up to this size travel in one piece",
                                     {.minimum = 64, .maximum = largest_payload}};
const Param<Bytes> largest_fragment{"largest_fragment",
                                    32_KiB,
                                    "Size of the pieces of a long message",
                                    {.minimum = 64, .maximum = largest_payload}};
const Param<int> ring_threshold{"ring_threshold",
                                32,
                                "Frames to one peer after which a sender asks for a ring of its own",
                                {.minimum = 0}};
const Param<int> ring_limit{"ring_limit", 16, "Most rings that lead to one process", {.minimum = 0}};
const Param<Bytes> ring_size{
    "ring_size",
    2_MiB,
    "Bytes in a ring, on a host of up to five ranks; with more they shrink, down to 256 KiB. "
    "Lines are cheapest to write again once they have left the reader's own caches",
    {.maximum = 1_GiB}};

enum class RingOrder { automatic, scattered, sequential };
const Param<RingOrder> ring_order{"ring_order",
                                  RingOrder::automatic,
                                  "Where successive short messages lie in a ring. auto takes sequential on "
                                  "Intel's CPUs, and scattered on others",
                                  {.choices = "auto,scattered,sequential"}};

// A shorter payload goes to the circle, whose lines are claimed ahead. That suits bursts better.
constexpr std::size_t shortest_in_cells = 257;

// Sent through the inbox with the name of a ring, in which all later frames follow.
constexpr std::uint32_t moving_to_ring = TESSERA_BTL_FIRST_OWN_KIND;
// A process of a remote job sends this first, with its name, under a number that it has drawn.
constexpr std::uint32_t introduction = TESSERA_BTL_FIRST_OWN_KIND + 1;
// From a ring's reader, who no longer writes to the ring's cells.
constexpr std::uint32_t ring_recalled = TESSERA_BTL_FIRST_OWN_KIND + 2;
// Sent through the inbox, which all later frames take again.
constexpr std::uint32_t leaving_ring = TESSERA_BTL_FIRST_OWN_KIND + 3;

// A ring is idle if it has carried nothing while the inbox took this many frames for each of the host's
// ranks.
constexpr std::size_t frames_per_rank_and_sweep = 64;

// So that a flood from one peer cannot starve the others.
constexpr int frames_per_poll = 64;
constexpr int pauses_behind_burst = 16;

tessera_locality locate(tessera_process process) {
  tessera_locality locality;
  job().locate(process, &locality);
  return locality;
}

// Ranks that share CPUs share their caches too, so there a small ring is best.
std::uint32_t circle_for_ring() {
  constexpr std::size_t full_rings = 4;
  const std::size_t share =
      ring_size * full_rings / std::max<std::size_t>(job().local_size() - 1, full_rings);
  return job().crowded() != 0 ? smallest_circle
                              : std::bit_floor(std::max(static_cast<std::uint32_t>(share), smallest_circle));
}

// __builtin_cpu_is would ask the CPU a dozen times in every rank, which is slow in a virtual machine.
bool runs_on_intel() {
#if defined(__x86_64__)
  unsigned vendor = 0;
  __get_cpuid_max(0, &vendor);
  return vendor == signature_INTEL_ebx;
#else
  return false;
#endif
}

SlotOrder order_for_ring() {
  static const bool is_sequential =
      ring_order == RingOrder::sequential || (ring_order == RingOrder::automatic && runs_on_intel());
  return is_sequential ? SlotOrder::sequential : SlotOrder::scattered;
}

// Different workers' instances must share no cache line.
class alignas(2 * line_bytes) SharedMemory {
 public:
  struct Endpoint : tessera_btl_endpoint {
    Writer writer;
    AdaptiveCopy adaptive_copy;
    tessera_doorbell* doorbell = nullptr;
    RingMemory ring;              // Empty while the frames go through the inbox.
    RingMemory unannounced_ring;  // The inbox had no room for its notice.
    Cells* cells = nullptr;
    Inbox* inbox = nullptr;
    std::int64_t until_ring = 0;  // Frames left before asking for a ring; negative if it never will.
    std::uint32_t sender = 0;     // This process's number at the receiver.
    RemoteSenderNumber remote_sender_number;
    bool is_of_remote_job = false;
    bool takes_turns = false;
    bool shares_caches = job().crowded() != 0;
  };

  explicit SharedMemory(const tessera_btl_host& host)
      : host_{host},
        region_name_{"btl_sm_" + std::to_string(host.worker)},
        here_{locate(job().self())},
        inboxes_{map_inboxes()},
        inbox_{inboxes_[here_.local_rank].queue()} {
    inboxes_[here_.local_rank].has_turns = job().tolerates_faults() != 0;
    for (tessera_process process = 0; process < static_cast<tessera_process>(job().job_size()); ++process)
      if (locate(process).host == here_.host) neighbours_.push_back({process, job().doorbell(process), {}});
  }

  static bool reaches(tessera_process peer) {
    return peer != job().self() && job().doorbell(peer) != nullptr;
  }

  Endpoint& connect(tessera_process peer) {
    auto* inbox = static_cast<Inbox*>(job().part_of_region(peer, region_name_.c_str(), sizeof(Inbox)));
    if (inbox == nullptr) throw std::bad_alloc();
    Endpoint& endpoint = endpoints_[peer];
    endpoint.eager_limit = eager_limit;
    endpoint.smallest_fragment = std::min(*smallest_fragment, *largest_fragment);
    endpoint.largest_fragment = largest_fragment;
    endpoint.inbox = inbox;
    endpoint.writer = Writer{endpoint.inbox->queue()};
    endpoint.doorbell = job().doorbell(peer);
    endpoint.until_ring = ring_threshold;
    endpoint.sender = static_cast<std::uint32_t>(here_.local_rank);
    endpoint.takes_turns = job().tolerates_faults() != 0;
    if (TESSERA_IS_OF_OTHER_JOB(peer)) {
      endpoint.takes_turns = inbox->has_turns;
      endpoint.until_ring = -1;
      endpoint.is_of_remote_job = true;
    } else {
      endpoint.cells = &neighbours_[locate(peer).local_rank].cells;
    }
    return endpoint;
  }

  void forget(tessera_process peer) {
    Inbox& inbox = inboxes_[here_.local_rank];
    if (inbox.writer != 0 && inbox.writer == job().name_of(peer)) {
      while (inbox_.has_frame()) drain_inbox();
      inbox_.drop_claim();
      inbox.writer = 0;
    }
    // Frames in the dead process's ring may lie in the cells of the ring to it.
    if (const auto found = endpoints_.find(peer); found != endpoints_.end() && found->second.ring)
      rings_to_dead_peers_.push_back(std::move(found->second.ring));
    endpoints_.erase(peer);
    std::erase_if(remote_senders_, [peer](const auto& sender) { return sender.second == peer; });
  }

  void* reserve(Endpoint& endpoint, std::size_t bytes) {
    if (!endpoint.ring) [[unlikely]]
      return reserve_before_ring(endpoint, static_cast<std::uint32_t>(bytes));
    if (bytes >= shortest_in_cells) return reserve_long(endpoint, static_cast<std::uint32_t>(bytes));
    return endpoint.writer.reserve_alone(bytes);
  }

  void commit(Endpoint& endpoint, std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    endpoint.writer.commit(endpoint.sender, kind, header, bytes);
    ring(endpoint.doorbell);
    if (endpoint.ring) {
      endpoint.writer.claim_ahead(bytes);
    } else {
      endpoint.inbox->end_turn(endpoint.takes_turns);
    }
    short_frames_in_a_row_ = 0;
  }

  static void fill(Endpoint& endpoint, std::byte* room, const std::byte* from, std::size_t bytes) {
    // Bypassing the caches gains nothing for a cell, whose lines this core holds already, or for a reader
    // that shares this CPU's caches.
    if (endpoint.writer.is_writing_outside() || endpoint.shares_caches) return copy_bytes(room, from, bytes);
    endpoint.adaptive_copy.copy(room, from, bytes);
  }

  bool progress() {
    bool worked = false;
    for (Ring& ring : rings_) {
      if (!in_burst()) ring.reader.prefetch_payload();
      if (!ring.reader.has_frame()) continue;
      drain_ring(ring);
      worked = true;
    }
    if (!inbox_.has_frame()) return worked;
    drain_inbox();
    return true;
  }

 private:
  struct Neighbour {
    tessera_process process;
    tessera_doorbell* doorbell;
    Cells cells;
  };

  struct Ring {
    Reader reader;
    Neighbour* sender;
    RingMemory memory;
    std::uint32_t frames_at_sweep;
  };

  Inbox* map_inboxes() const {
    if (job().local_size() == 1 && job().has_met_other_jobs() == 0)
      throw Declined{"no other rank runs on this host"};
    auto* inboxes =
        static_cast<Inbox*>(job().named_region(region_name_.c_str(), job().local_size() * sizeof(Inbox)));
    if (inboxes == nullptr ||
        job().back_with_memory(&inboxes[here_.local_rank], sizeof(Inbox)) != MPI_SUCCESS)
      throw std::bad_alloc();
    return inboxes;
  }

  [[gnu::noinline]] static void* reserve_long(Endpoint& endpoint, std::uint32_t bytes) {
    const auto reserve_slot = [&](std::uint32_t place) { return endpoint.writer.reserve_outside(place); };
    void* room = endpoint.cells->claim(bytes, reserve_slot);
    return room != nullptr ? room : endpoint.writer.reserve_alone(bytes);
  }

  [[gnu::noinline]] void* reserve_before_ring(Endpoint& endpoint, std::uint32_t bytes) {
    if (endpoint.is_of_remote_job &&
        !endpoint.remote_sender_number.is_valid(endpoint.inbox->remote_senders)) {
      if (reserve_in_inbox(endpoint, 0) == nullptr) {
        stay_awake();  // The receiver cannot wake a sender that it does not know yet.
        return nullptr;
      }
      endpoint.sender = endpoint.remote_sender_number.draw(endpoint.inbox->remote_senders);
      commit(endpoint, introduction, {job().name_of(job().self()), 0}, 0);
    }
    if (endpoint.until_ring == 0) move_to_ring(endpoint);
    if (endpoint.ring) return reserve(endpoint, bytes);
    void* room = reserve_in_inbox(endpoint, bytes);
    if (room != nullptr && endpoint.until_ring > 0) --endpoint.until_ring;
    return room;
  }

  static void* reserve_in_inbox(Endpoint& endpoint, std::uint32_t bytes) {
    return endpoint.inbox->reserve(endpoint.writer, bytes, endpoint.takes_turns);
  }

  // Without a ring the sender keeps using the inbox, and asks again later, unless memory is short.
  void move_to_ring(Endpoint& endpoint) {
    endpoint.until_ring = ring_threshold;
    if (!endpoint.inbox->admit_ring(ring_limit)) return;
    if (!endpoint.unannounced_ring)
      endpoint.unannounced_ring = RingMemory::create(circle_for_ring(), order_for_ring());
    if (!endpoint.unannounced_ring) endpoint.until_ring = -1;
    if (!endpoint.unannounced_ring || reserve_in_inbox(endpoint, 0) == nullptr)
      return endpoint.inbox->uncount_ring();
    commit(endpoint, moving_to_ring, endpoint.unannounced_ring.name(), 0);
    endpoint.ring = std::move(endpoint.unannounced_ring);
    endpoint.writer = Writer{endpoint.ring.queue()};
    endpoint.cells->own = endpoint.ring.cells(true);
  }

  void accept_ring(const Frame& notice) {
    RingMemory memory = RingMemory::attach(notice.header);
    if (!memory)
      fatal("cannot map a peer's ring; raise the limit on memory, or set %s to 0", ring_limit.full_name());
    Neighbour& sender = neighbours_[notice.sender];
    sender.cells.theirs = memory.cells(false);
    rings_.push_back({Reader{memory.queue()}, &sender, std::move(memory), 0});
  }

  // A recall is ordered after this process's other frames, so the peer has read all payloads in the ring's
  // cells before it leaves the ring. If the recall or its answer finds no room, the next sweep repeats it.
  void recall_idle_rings() {
    frames_since_sweep_ = 0;
    if (std::ssize(rings_) < ring_limit) return;
    for (Ring& ring : rings_) {
      const std::uint32_t frames = ring.reader.frames_read();
      const auto endpoint = endpoints_.find(ring.sender->process);
      if (std::exchange(ring.frames_at_sweep, frames) != frames || endpoint == endpoints_.end()) continue;
      if (reserve(endpoint->second, 0) == nullptr) continue;
      ring.sender->cells.theirs.renounce();
      commit(endpoint->second, ring_recalled, ring.memory.name(), 0);
    }
  }

  [[gnu::noinline]] void leave_ring(tessera_process reader, tessera_frame_header name) {
    const auto found = endpoints_.find(reader);
    if (found == endpoints_.end() || !found->second.ring ||
        found->second.ring.name().words[1] != name.words[1])
      return;
    Endpoint& endpoint = found->second;
    Writer to_inbox{endpoint.inbox->queue()};
    if (endpoint.inbox->reserve(to_inbox, 0, endpoint.takes_turns) == nullptr) return;
    endpoint.writer = to_inbox;
    endpoint.ring = {};
    endpoint.cells->own = {};
    endpoint.until_ring = ring_threshold;
    commit(endpoint, leaving_ring, {}, 0);
  }

  void close_ring(Neighbour& sender) {
    const auto ring = std::ranges::find(rings_, &sender, &Ring::sender);
    while (ring->reader.has_frame()) drain_ring(*ring);
    rings_.erase(ring);
    sender.cells.theirs = {};
    inboxes_[here_.local_rank].uncount_ring();
    if (!std::exchange(has_closed_a_ring_, true)) note("idle rings were taken back for busy senders");
  }

  bool in_burst() const { return short_frames_in_a_row_ >= 3; }

  bool deliver(const Neighbour& sender, const Frame& frame, const std::byte* payload) const {
    return host_.deliver(&host_, sender.process, frame.kind, frame.header, payload, frame.bytes) != 0;
  }

  [[gnu::noinline]] bool take_other_frame(Ring& from, const Frame& frame) {
    Neighbour& sender = *from.sender;
    if (frame.kind == ring_recalled) {
      leave_ring(sender.process, frame.header);
      return true;
    }
    const std::uint32_t place = from.reader.place_outside();
    const std::byte* payload = sender.cells.payload(place);
    prefetch_line(payload);
    const bool more_wanted = deliver(sender, frame, payload);
    sender.cells.take_over(place, frame.bytes);
    return more_wanted;
  }

  [[gnu::always_inline]] void drain_ring(Ring& from) {
    bool more_wanted = true;
    for (int frames = 0; more_wanted && frames < frames_per_poll && from.reader.has_frame(); ++frames) {
      const Frame frame = from.reader.peek();
      short_frames_in_a_row_ = frame.bytes <= longest_brief ? short_frames_in_a_row_ + 1 : 0;
      if (in_burst()) from.reader.prefetch(frame);
      prefetch_line(frame.payload);  // It comes while the message is matched.
      if (frame.payload == nullptr || frame.kind == ring_recalled) [[unlikely]] {
        more_wanted = take_other_frame(from, frame);
      } else {
        more_wanted = deliver(*from.sender, frame, frame.payload);
      }
      if (from.reader.pop(frame)) ring(from.sender->doorbell);
    }
    // A reader that polls right behind the writer would take each line from it just before it is written.
    if (more_wanted && in_burst() && !from.reader.has_frame())
      for (int pause = 0; pause < pauses_behind_burst; ++pause) relax_cpu();
  }

  [[gnu::noinline]] void drain_inbox() {
    bool more_wanted = true;
    for (int frames = 0; more_wanted && frames < frames_per_poll && inbox_.has_frame(); ++frames) {
      const Frame frame = inbox_.peek();
      if (frame.kind == moving_to_ring) {
        accept_ring(frame);
      } else if (frame.kind == ring_recalled) {
        leave_ring(neighbours_[frame.sender].process, frame.header);
      } else if (frame.kind == leaving_ring) {
        close_ring(neighbours_[frame.sender]);
      } else if (frame.sender >= first_remote_sender) {
        deliver_from_remote_job(frame);
      } else {
        more_wanted = deliver(neighbours_[frame.sender], frame, frame.payload);
        ++frames_since_sweep_;
      }
      if (inbox_.pop(frame)) wake_writers();
    }
    if (frames_since_sweep_ >= frames_per_rank_and_sweep * neighbours_.size()) recall_idle_rings();
  }

  // Drops frames from a remote-job process that has been disconnected.
  void deliver_from_remote_job(const Frame& frame) {
    tessera_process process = 0;
    if (frame.kind == introduction) {
      if (job().process_named(frame.header.words[0], &process) == MPI_SUCCESS)
        remote_senders_[frame.sender] = process;
      // The sender may have found the inbox full while this frame was still unread.
      if (tessera_doorbell* doorbell = job().doorbell(process)) ring(doorbell);
    } else if (const auto sender = remote_senders_.find(frame.sender); sender != remote_senders_.end()) {
      host_.deliver(&host_, sender->second, frame.kind, frame.header, frame.payload, frame.bytes);
    }
  }

  // The reader does not know which writer found the inbox full, so it wakes every sleeper.
  void wake_writers() {
    if (!inboxes_[here_.local_rank].take_want_of_room()) return;
    for (const Neighbour& neighbour : neighbours_) ring(neighbour.doorbell);
    for (const auto& [number, sender] : remote_senders_) ring(job().doorbell(sender));
  }

  const tessera_btl_host& host_;
  std::string region_name_;
  tessera_locality here_;
  Inbox* inboxes_;
  Reader inbox_;
  std::uint64_t short_frames_in_a_row_ = 0;  // Received since this process last sent.
  std::size_t frames_since_sweep_ = 0;
  bool has_closed_a_ring_ = false;
  std::vector<Ring> rings_;
  std::vector<RingMemory> rings_to_dead_peers_;
  std::vector<Neighbour> neighbours_;  // By local rank.
  std::unordered_map<std::uint32_t, tessera_process> remote_senders_;
  std::unordered_map<tessera_process, Endpoint> endpoints_;
};

constexpr tessera_btl table = btl_table<SharedMemory>(TESSERA_BTL_WAKES | TESSERA_BTL_SHARES_MEMORY |
                                                      TESSERA_BTL_OTHER_JOBS | TESSERA_BTL_MANY_INSTANCES);

}  // namespace
}  // namespace tessera::sm

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "sm",
                  .description = "Messages within a host, through shared memory", .priority = 80,
                  .interface = &tessera::sm::table)

// Frames between the processes of one host, through lock-free queues in shared memory.
//
// Each process has an inbox that all others write to, so memory grows with ranks and not with pairs. A sender
// that proves busy moves to a ring of its own, where it needs no atomic read-modify-write. Processes of
// remote jobs always use the inbox: a ring would stay in the host's memory after its sender had gone.
#include <algorithm>
#include <tessera/btl.hpp>
#include <tessera/doorbell.hpp>
#include <tessera/shm/adaptive_copy.hpp>
#include <unordered_map>
#include <vector>

#include "queue.hpp"
#include "remote_sender_number.hpp"

namespace tessera::sm {
namespace {

using namespace plugin;

const Param<Bytes> eager_limit{"eager_limit", 64_KiB, "Largest message sent before its receive is posted"};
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

// Sent through the inbox with the size and key of a ring, in which all later frames follow; or with zeros if
// no ring could be made.
constexpr std::uint32_t moving_to_ring = TESSERA_BTL_FIRST_OWN_KIND;
// A process of a remote job sends this first, with its name, under a number that it has drawn.
constexpr std::uint32_t introduction = TESSERA_BTL_FIRST_OWN_KIND + 1;

constexpr const char* region_name = "btl_sm";

// So that a flood from one peer cannot starve the others.
constexpr int frames_per_poll = 64;
constexpr int pauses_behind_burst = 16;

struct Inbox {
  alignas(2 * line_bytes) std::atomic<bool> room_wanted;
  std::atomic<int> rings;
  RemoteSenderNumber::Counter remote_senders;
  // With fault tolerance writers lock the inbox, so the reader can clean up after one that dies writing.
  std::atomic<bool> has_turns;
  std::atomic<std::uint64_t> writer;  // The name of the process that holds that lock, or 0.
  QueueHead head;
  std::byte circle[smallest_circle];

  Queue queue() { return {&head, smallest_circle}; }
};

const tessera_job_services& job() { return *services().job; }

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

class SharedMemory {
 public:
  struct Endpoint : tessera_btl_endpoint {
    Writer writer;
    AdaptiveCopy adaptive_copy;
    tessera_doorbell* doorbell = nullptr;
    Inbox* inbox = nullptr;       // Null once the frames go through a ring.
    std::int64_t until_ring = 0;  // Frames left before asking for a ring; negative after that.
    std::uint32_t sender = 0;     // This process's number at the receiver.
    RemoteSenderNumber remote_sender_number;
    bool is_of_remote_job = false;
    bool takes_turns = false;
  };

  explicit SharedMemory(const tessera_btl_host& host)
      : host_{host},
        here_{locate(job().self())},
        inboxes_{map_inboxes()},
        inbox_{inboxes_[here_.local_rank].queue()} {
    inboxes_[here_.local_rank].has_turns = job().tolerates_faults() != 0;
    for (tessera_process process = 0; process < static_cast<tessera_process>(job().job_size()); ++process)
      if (locate(process).host == here_.host) neighbours_.push_back({process, job().doorbell(process)});
  }

  static bool reaches(tessera_process peer) {
    return peer != job().self() && job().doorbell(peer) != nullptr;
  }

  Endpoint& connect(tessera_process peer) {
    auto* inbox = static_cast<Inbox*>(job().part_of_region(peer, region_name, sizeof(Inbox)));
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
    endpoints_.erase(peer);
    std::erase_if(remote_senders_, [peer](const auto& sender) { return sender.second == peer; });
  }

  void* reserve(Endpoint& endpoint, std::size_t bytes) {
    if (endpoint.inbox == nullptr) [[likely]]
      return endpoint.writer.reserve_alone(bytes);
    return reserve_before_ring(endpoint, static_cast<std::uint32_t>(bytes));
  }

  void commit(Endpoint& endpoint, std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    endpoint.writer.commit(endpoint.sender, kind, header, bytes);
    ring(endpoint.doorbell);
    if (endpoint.inbox == nullptr) {
      endpoint.writer.claim_ahead(bytes);
    } else {
      end_turn(endpoint);
    }
    short_frames_in_a_row_ = 0;
  }

  static void fill(Endpoint& endpoint, std::byte* room, const std::byte* from, std::size_t bytes) {
    endpoint.adaptive_copy.copy(room, from, bytes);
  }

  bool progress() {
    bool worked = false;
    for (Ring& ring : rings_) {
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
  };

  struct Ring {
    Reader reader;
    Neighbour sender;
  };

  Inbox* map_inboxes() const {
    if (job().local_size() == 1 && job().has_met_other_jobs() == 0)
      throw Declined{"no other rank runs on this host"};
    auto* inboxes = static_cast<Inbox*>(job().named_region(region_name, job().local_size() * sizeof(Inbox)));
    if (inboxes == nullptr ||
        job().back_with_memory(&inboxes[here_.local_rank], sizeof(Inbox)) != MPI_SUCCESS)
      throw std::bad_alloc();
    return inboxes;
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
    if (endpoint.until_ring == 0 && !move_to_ring(endpoint)) return nullptr;
    if (endpoint.inbox == nullptr) return endpoint.writer.reserve_alone(bytes);
    void* room = reserve_in_inbox(endpoint, bytes);
    if (room != nullptr) --endpoint.until_ring;
    return room;
  }

  // For a wait at whose end nobody will ring this process's doorbell.
  static void stay_awake() { ring(job().doorbell(job().self())); }

  static bool begin_turn(const Endpoint& endpoint) {
    std::uint64_t nobody = 0;
    if (!endpoint.takes_turns ||
        endpoint.inbox->writer.compare_exchange_strong(nobody, job().name_of(job().self())))
      return true;
    stay_awake();
    return false;
  }

  static void end_turn(const Endpoint& endpoint) {
    if (endpoint.takes_turns) endpoint.inbox->writer = 0;
  }

  static void* reserve_in_inbox(Endpoint& endpoint, std::uint32_t bytes) {
    if (!begin_turn(endpoint)) return nullptr;
    void* room = claim_in_inbox(endpoint, bytes);
    if (room == nullptr) end_turn(endpoint);
    return room;
  }

  static void* claim_in_inbox(Endpoint& endpoint, std::uint32_t bytes) {
    if (void* room = endpoint.writer.reserve_shared(bytes)) return room;
    endpoint.inbox->room_wanted.store(true, std::memory_order_relaxed);
    // Pairs with the fence in wake_writers: either it sees the flag, or the second try sees the room.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return endpoint.writer.reserve_shared(bytes);
  }

  // Returns false if the inbox has no room for the notice. Without a ring, the sender keeps using the inbox.
  bool move_to_ring(Endpoint& endpoint) {
    if (reserve_in_inbox(endpoint, 0) == nullptr) return false;
    endpoint.until_ring = -1;
    std::uint64_t key = 0;
    void* memory = nullptr;
    const std::uint32_t circle = circle_for_ring();
    const bool made = endpoint.inbox->rings.fetch_add(1, std::memory_order_relaxed) < ring_limit &&
                      job().create_segment(Queue::footprint(circle), &key, &memory) == MPI_SUCCESS;
    commit(endpoint, moving_to_ring, {made ? circle : 0, key}, 0);
    if (made) {
      endpoint.writer = Writer{{static_cast<QueueHead*>(memory), circle}};
      endpoint.inbox = nullptr;
    }
    return true;
  }

  void accept_ring(const Frame& notice) {
    const auto circle = static_cast<std::uint32_t>(notice.header.words[0]);
    const std::uint64_t key = notice.header.words[1];
    if (circle == 0) return;
    void* memory = nullptr;
    if (job().attach_segment(key, Queue::footprint(circle), &memory) != MPI_SUCCESS)
      fatal("cannot map a peer's ring; raise the limit on memory, or set %s to 0", ring_limit.full_name());
    rings_.push_back({Reader{{static_cast<QueueHead*>(memory), circle}}, neighbours_[notice.sender]});
  }

  bool in_burst() const { return short_frames_in_a_row_ >= 3; }

  void drain_ring(Ring& from) {
    bool more_wanted = true;
    for (int frames = 0; more_wanted && frames < frames_per_poll && from.reader.has_frame(); ++frames) {
      const Frame frame = from.reader.peek();
      short_frames_in_a_row_ = frame.bytes <= inline_bytes ? short_frames_in_a_row_ + 1 : 0;
      if (in_burst()) from.reader.prefetch();
      more_wanted = host_.deliver(&host_, from.sender.process, frame.kind, frame.header, frame.payload,
                                  frame.bytes) != 0;
      if (from.reader.pop(frame)) ring(from.sender.doorbell);
    }
    // A reader that polls right behind the writer would take each line from it just before it is written.
    if (more_wanted && in_burst())
      for (int pause = 0; pause < pauses_behind_burst; ++pause) relax_cpu();
  }

  [[gnu::noinline]] void drain_inbox() {
    bool more_wanted = true;
    for (int frames = 0; more_wanted && frames < frames_per_poll && inbox_.has_frame(); ++frames) {
      const Frame frame = inbox_.peek();
      if (frame.kind == moving_to_ring) {
        accept_ring(frame);
      } else if (frame.sender >= first_remote_sender) {
        deliver_from_remote_job(frame);
      } else {
        more_wanted = host_.deliver(&host_, neighbours_[frame.sender].process, frame.kind, frame.header,
                                    frame.payload, frame.bytes) != 0;
      }
      if (inbox_.pop(frame)) wake_writers();
    }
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
    std::atomic<bool>& room_wanted = inboxes_[here_.local_rank].room_wanted;
    std::atomic_thread_fence(std::memory_order_seq_cst);  // Pairs with the fence in claim_in_inbox.
    if (!room_wanted.load(std::memory_order_relaxed)) return;
    room_wanted.exchange(false, std::memory_order_seq_cst);
    for (const Neighbour& neighbour : neighbours_) ring(neighbour.doorbell);
    for (const auto& [number, sender] : remote_senders_) ring(job().doorbell(sender));
  }

  const tessera_btl_host& host_;
  tessera_locality here_;
  Inbox* inboxes_;
  Reader inbox_;
  std::uint64_t short_frames_in_a_row_ = 0;  // Received since this process last sent.
  std::vector<Ring> rings_;
  std::vector<Neighbour> neighbours_;  // By local rank.
  std::unordered_map<std::uint32_t, tessera_process> remote_senders_;
  std::unordered_map<tessera_process, Endpoint> endpoints_;
};

constexpr tessera_btl table =
    btl_table<SharedMemory>(TESSERA_BTL_WAKES | TESSERA_BTL_SHARES_MEMORY | TESSERA_BTL_OTHER_JOBS);

}  // namespace
}  // namespace tessera::sm

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "sm",
                  .description = "Messages within a host, through shared memory", .priority = 80,
                  .interface = &tessera::sm::table)

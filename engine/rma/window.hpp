#pragma once

#include <set>

#include "engine/rma/targets.hpp"
#include "frameworks/btl/directory.hpp"

namespace tessera::rma {

enum class Flavour {
  create = MPI_WIN_FLAVOR_CREATE,
  allocate = MPI_WIN_FLAVOR_ALLOCATE,
  dynamic = MPI_WIN_FLAVOR_DYNAMIC,
  shared = MPI_WIN_FLAVOR_SHARED,
};

// Shared memory that this process has mapped.
class SharedSegment {
 public:
  SharedSegment() = default;
  SharedSegment(SharedSegment&& other) noexcept { *this = std::move(other); }
  SharedSegment& operator=(SharedSegment&& other) noexcept;
  ~SharedSegment();

  // Both throw MPI_ERR_NO_MEM.
  static SharedSegment create(Count bytes);
  static SharedSegment attach(Process owner, std::uint64_t key, Count bytes);

  std::uint64_t key() const { return key_; }
  std::byte* start() const { return static_cast<std::byte*>(start_); }

 private:
  Process owner_ = 0;  // Any process of the job that owns the memory.
  std::uint64_t key_ = 0;
  std::size_t bytes_ = 0;
  void* start_ = nullptr;
};

// How smsc finds the memory of a target that has a control but is not shared.
struct PrivateMemory {
  std::uint64_t base;
  smsc::Witness witness;
};

struct Epochs {
  enum class Fence : std::uint8_t { closed, open, used };
  enum class LockAll : std::uint8_t { off, unchecked, shared };

  bool is_passive() const { return locks > 0 || lock_all != LockAll::off; }

  Fence fence = Fence::closed;
  LockAll lock_all = LockAll::off;
  int locks = 0;
  std::optional<std::vector<Rank>> started;
  std::optional<std::vector<Ref<Request>>> posted;  // Receives for the origins' MPI_Win_complete.
};

class Window : public Object {
 public:
  static constexpr HandleKind<MPI_Win> handles{0x110, 0x110, MPI_ERR_WIN, "window", "MPI_WIN_NULL"};

  Window(Ref<Communicator> own_communicator, Flavour flavour);
  ~Window();

  Communicator& communicator() const { return *communicator_; }
  Flavour flavour() const { return Flavour{flavour_}; }
  Target& own() { return targets[communicator_->rank]; }

  std::byte* memory_of(Target& target) {
    if (!target.is_mapped) [[unlikely]]
      map(target);
    return target.memory;
  }

  std::byte* keep(SharedSegment segment) { return segments_.emplace_back(std::move(segment)).start(); }

  std::byte* map_from_heap(runtime::HeapPlace place);  // Throws MPI_ERR_NO_MEM.

  // Until this is called, the rank's control is private. Returns where it lies; empty if it must stay so.
  runtime::HeapPlace share_control();
  Control& own_control() const { return *shared_targets.controls[shared_targets.own]; }

  RemoteTarget& remote_target(Rank rank);
  const std::vector<Rank>& remote_ranks() const { return remote_ranks_; }

  // Returns whether the memory is on a device. If so, all origins reach this rank's part by commands from now
  // on, even the rank itself.
  bool note_if_on_device(const void* start, Count bytes);
  bool has_device_memory() const { return own_control().has_device_memory; }

  void attach(const void* start, Count bytes);
  void detach(const void* start);
  // Whether this rank's part of the window holds all of these bytes, counted from its base.
  bool offers(Count offset, Count bytes);

  // Lets origins on other hosts reach this rank's part and its control by themselves, if a btl can.
  void open_to_rdma();
  bool is_open_to_rdma() const { return directory_ != nullptr; }

  // Returns false for a key that is not predefined.
  bool get_predefined_attribute(int key, void*& value);

  void set_name(std::string_view text);
  const std::string& name() const { return name_; }

  Targets targets;
  SharedTargets shared_targets;
  std::vector<Rank> ranks_with_control;       // By place.
  std::vector<PrivateMemory> private_memory;  // By place, in a created or dynamic window.
  std::set<Rank> refused_origins;             // A command of theirs has failed after a death.
  Epochs epochs;
  unsigned flushes = 0;

  // What has touched shared targets' memory since the last flush.
  enum class Accesses : std::uint8_t { none, only_atomic_or_loads, plain };
  Accesses unflushed = Accesses::none;

  KeyValues hints;
  Attributes attributes;

 private:
  void map(Target& target);

  Ref<Communicator> communicator_;
  std::vector<SharedSegment> segments_;  // Destroyed before the group, which keeps their jobs known.
  BatchSender batch_sender_;
  std::vector<Rank> remote_ranks_;
  std::vector<std::shared_ptr<std::byte>> heap_mappings_;
  std::unique_ptr<Control> lone_control_ = std::make_unique<Control>();
  void* shared_control_ = nullptr;  // In the shared heap.
  AttachedMemory attached_;
  btl::Directory* directory_ = nullptr;
  std::string name_;

  // Attributes point to these.
  int flavour_;
  int model_ = MPI_WIN_UNIFIED;
  int unit_ = 0;
  MPI_Aint size_ = 0;
};

}  // namespace tessera::rma

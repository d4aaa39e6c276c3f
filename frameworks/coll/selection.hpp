// Which module carries out each of a communicator's collectives.
#pragma once

#include <tessera/coll.h>

#include <memory>
#include <vector>

#include <tessera/coll/memory.hpp>
#include "frameworks/bcol/bcol.hpp"
#include "frameworks/coll/component_set.hpp"

namespace tessera::coll {

// What the ranks have agreed on, and those components by priority. A communicator's descendants share it.
struct AgreedComponents {
  ComponentSet components;
  std::vector<Component> colls;
  std::vector<Component> bcols;
  bool has_one_order;
  int workers;
  bool all_check;
};

// Each kind of call is numbered apart, in a range of tags of its own. MPI wants blocking and nonblocking
// calls in one order, but other libraries do not, and programs have come to rely on that.
enum class Sequence { blocking, nonblocking };
inline constexpr std::uint32_t tags_per_sequence = 1U << 29;

// One communicator's stack of modules, which is built at its first collective.
class Selection {
 public:
  Selection() = default;
  explicit Selection(ComponentSet components);
  Selection(Selection&&) = default;
  Selection& operator=(Selection&&) = default;  // Only before its first collective.
  ~Selection();

  Selection for_same_team() const;
  Selection for_other_team() const;

  const AgreedComponents& agreed() const;
  bcol::Usage& bcol_usage();

  // Whether its modules exist, and may all run while other threads use those of other communicators.
  bool is_concurrent() const;

  // Offers the call to each module below `above` in turn, or to all if that is null.
  // Returns TESSERA_COLL_DECLINED if none takes it.
  int start(const tessera_coll_call& call, tessera_coll_task** task,
            const tessera_coll_module* above = nullptr);

  // Offers it only to the modules that build no hierarchy.
  int start_flat(const tessera_coll_call& call, tessera_coll_task** task);

 private:
  class Stack;

  void prepare(const tessera_team& team);
  int offer(std::size_t place, const tessera_coll_call& call, tessera_coll_task** task);

  explicit Selection(std::shared_ptr<Stack> stack) : stack_{std::move(stack)} {}

  std::shared_ptr<Stack> stack_;
  // Two for each module: the second is for the nonblocking sequence.
  std::vector<void*, plugin::RecyclingAllocator<void*>> states_;
};

}  // namespace tessera::coll

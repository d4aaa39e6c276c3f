// On the way up each member of a group learns the reduction of the members before it, and the leader that of
// the whole group. On the way down the leader passes on the reduction of all ranks before the group.
#include "algorithms.hpp"

namespace tessera::ml {

using namespace plugin;

namespace {

// `total` is the reduction of the ranks that this one represents. Unless this is rank 0, `before` gets that
// of all earlier ranks.
Task scan_from(LevelState& levels, Call call, int level, Buffer total, Buffer before) {
  if (level > levels.top()) co_return;
  if (!levels.works_on(level)) {
    co_await scan_from(levels, call, level + 1, total, before);
    co_return;
  }
  const bool leads = levels.leads_on(level);
  const Scratch of_group{total};  // For the leader all of it, and for the others its earlier members.
  tessera_coll_call part = levels.part_of(call, TESSERA_EXSCAN, level);
  part.send = total;
  if (!leads) part.receive = of_group;
  co_await levels.run(level, part);

  if (level < levels.top()) {
    part.operation = TESSERA_REDUCE;
    part.receive = leads ? Buffer{of_group} : Buffer::nothing();
    co_await levels.run(level, part);
    if (leads) co_await scan_from(levels, call, level + 1, of_group, before);
  }

  if (levels.stack().levels[level].members.front() == 0) {
    if (!leads) copy(of_group, before);
    co_return;
  }
  part.operation = TESSERA_BCAST;
  part.send = part.receive = before;
  co_await levels.run(level, part);
  if (!leads) combine(call.op(), before, of_group, before);
}

}  // namespace

Task scan(LevelState& levels, Call call) {
  const Scratch before{call.send()};
  co_await scan_from(levels, call, 0, call.send(), before);
  if (call.operation() == TESSERA_EXSCAN) {
    if (call.team().rank() > 0) copy(before, call.receive());
  } else if (call.team().rank() > 0) {
    combine(call.op(), before, call.send(), call.receive());
  } else {
    copy(call.send(), call.receive());
  }
}

}  // namespace tessera::ml

#include "instance/instance.hpp"

#include <thread>

#include "core/base/cleanup.hpp"
#include "core/base/immortal.hpp"
#include "engine/agreement/agreement.hpp"
#include "engine/collective/message_services.hpp"
#include "engine/collective/services.hpp"
#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/objects/op/operator.hpp"
#include "engine/objects/op/services.hpp"
#include "engine/p2p/buffered.hpp"
#include "engine/p2p/probe.hpp"
#include "frameworks/accelerator/mappings.hpp"
#include "frameworks/coll/coll.hpp"
#include "frameworks/fs/fs.hpp"
#include "frameworks/smsc/smsc.hpp"
#include "instance/call_mode.hpp"
#include "instance/finalize_barrier.hpp"
#include "instance/hooks.hpp"
#include "instance/progress_thread.hpp"
#include "runtime/addresses.hpp"
#include "runtime/crash_report.hpp"
#include "runtime/exchanges.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"
#include "runtime/messages.hpp"

namespace tessera {
namespace {

constinit int open_instances = 0;
constinit int concurrent_instances = 0;
constinit bool was_set_up = false;
constinit bool is_in_transition = false;  // Setting up or tearing down, which may give up the lock.

// Its constructor waits for another thread's set-up or tear-down to end.
class Transition {
 public:
  Transition() {
    while (is_in_transition) {
      const Unlocked unlocked{Unlocked::to_wait};
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    is_in_transition = true;
  }
  ~Transition() { is_in_transition = false; }
  Transition(const Transition&) = delete;
  Transition& operator=(const Transition&) = delete;
};

const tessera_services& services() {
  static const tessera_job_services job = runtime::job_services_with_exchanges<progress>();
  static const tessera_services table{.size = sizeof table,
                                      .version = TESSERA_SERVICES_VERSION,
                                      .host = &rank_host_services(),
                                      .job = &job,
                                      .data = &data_services(),
                                      .message = &message_services(),
                                      .coll = &coll_services(),
                                      .bcol = &bcol_services()};
  return table;
}

void make_main_worker() {
  static Immortal<Worker> worker{static_cast<Process>(runtime::rank()), runtime::size(),
                                 runtime::tolerates_faults()};
  serve_agreements(*worker);
  if (runtime::tolerates_faults()) start_failure_monitor(*worker);
}

// What this sets up lasts until the process exits, so a later set-up repeats it to no effect.
void join_job() {
  runtime::connect(services());
  check_parameters(rank_host_services());
  runtime::report_crashes();
  configure_waiting(&runtime::record().doorbell, runtime::looks_oversubscribed());
  set_own_process(runtime::rank());
  smsc::set_services(services());
  define_predefined_datatypes();
  define_predefined_operators();
  define_predefined_groups();
  define_predefined_messages();
  if (Worker::first() == nullptr) make_main_worker();
  main_worker().transports.start(services());
  runtime::finish_publishing();
  explain_at_exit();
}

// A kernel or network card raises no event when it has sent the last byte, so this wait sleeps only briefly.
void settle_transports() {
  Backoff backoff;
  while (!main_worker().transports.settle()) {
    if (move_frames()) {
      backoff.reset();
    } else if (!backoff.pause()) {
      backoff.sleep(std::chrono::milliseconds{1}, &worker_networks);
    }
  }
  const btl::TrafficCount traffic = main_worker().transports.count_traffic();
  runtime::record().traffic_sent = traffic.sent;
  runtime::record().traffic_received = traffic.received;
}

void set_up() {
  was_set_up = true;
  try {
    join_job();
    fs::set_services(services());
    accelerator::set_services(services());
    start_hooks(services());
    runtime::mark_running();
    cleanup_chain().add(runtime::mark_finalized);
    cleanup_chain().add(settle_transports);
    cleanup_chain().add(accelerator::unmap_all);
    cleanup_chain().add(coll::close);
    coll::open(services());
    warn_if_check_is_excluded();
    progress_thread::start_if_wanted();
  } catch (...) {
    cleanup_chain().run();
    throw;
  }
}

}  // namespace

Instance::Instance(bool concurrent) : concurrent_{concurrent} {
  const Transition transition;
  if (open_instances == 0) set_up();
  ++open_instances;
  if (concurrent_) ++concurrent_instances;
  concurrency.calls_may_overlap = concurrent_instances > 0;
  remove_call_mode(CallMode::closed);
}

Instance::~Instance() {
  const Transition transition;
  if (concurrent_) --concurrent_instances;
  concurrency.calls_may_overlap = concurrent_instances > 0;
  if (--open_instances > 0) return;
  progress_thread::stop();
  cleanup_chain().run();
  add_call_mode(CallMode::closed);
}

bool start_up_has_begun() { return was_set_up; }

void finish_sends(std::uint32_t session) {
  close_send_buffer(session);
  finish_disowned(session);
  for_each_worker([&](Worker& worker) {
    leave_agreements(worker, session);
    wait_until([&] { return !worker.outgoing.owes_answers(); },
               [] { return std::string{"for room to answer another rank's send"}; });
  });
}

}  // namespace tessera

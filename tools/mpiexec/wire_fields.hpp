// The fields of each message, in their order on the wire. One list serves both writing and reading.
#pragma once

#include "tools/mpiexec/protocol.hpp"

namespace tessera::launcher {

// Raise it with any change here, or to the order of the alternatives of Message.
constexpr int protocol_version = 2;

void fields(auto& each, RankId& it) { each(it.job, it.rank); }
void fields(auto& each, EnvironmentOptions& it) {
  each(it.inherit_all, it.passed, it.assignments, it.uses_drop_ins);
}
void fields(auto& each, Program& it) {
  each(it.command, it.working_directory, it.search_path, it.environment);
}
void fields(auto& each, Policy& it) {
  each(it.map_by, it.ranks_per_object, it.cpus_per_rank, it.count_hwthreads, it.may_oversubscribe, it.ranking,
       it.rank_by, it.bind_to, it.listed_bindings, it.cpu_set);
}
void fields(auto& each, tessera_locality& it) {
  each(it.host, it.local_rank, it.package, it.numa_node, it.cache, it.core);
}
void fields(auto& each, tessera_rank_entry& it) { each(it.locality, it.appnum); }
void fields(auto& each, Destination& it) { each(it.one_channel, it.terminal, it.rows, it.columns); }
void fields(auto& each, Sighting& it) {
  each(it.exited, it.state, it.epoch, it.wakeable, it.text, it.sent_minus_received, it.threading);
}
void fields(auto& each, Request& it) {
  each(it.asker, it.ticket, it.kind, it.round, it.owner, it.subject, it.key, it.value);
}

void fields(auto&, Heartbeat&) {}
void fields(auto&, Farewell&) {}
void fields(auto& each, Welcome& it) {
  each(it.node, it.fan_out, it.patience_seconds, it.verbose, it.environment, it.folder, it.file_mask);
}
void fields(auto& each, StartDaemon& it) { each(it.node, it.command); }
void fields(auto& each, Lost& it) { each(it.node, it.had_answered, it.reason); }
void fields(auto& each, Survey& it) { each(it.job, it.policy, it.count_cores); }
void fields(auto& each, Room& it) { each(it.job, it.ranks, it.cpus); }
void fields(auto& each, Prepare& it) {
  each(it.job, it.programs, it.environment, it.parameters, it.policy, it.report_bindings, it.ranks,
       it.appnums);
}
void fields(auto& each, Prepared& it) { each(it.job, it.host_name, it.localities, it.bindings); }
void fields(auto& each, Start& it) {
  each(it.job, it.entries, it.nodes, it.host_names, it.universe_size, it.input_rank, it.input_is_relayed,
       it.destination, it.secret, it.tolerates_faults);
}
void fields(auto& each, Refused& it) { each(it.status, it.message, it.job); }
void fields(auto& each, Printed& it) { each(it.author, it.errors, it.text); }
void fields(auto& each, Credit& it) { each(it.channel, it.bytes); }
void fields(auto& each, Typed& it) { each(it.job, it.text); }
void fields(auto& each, Fed& it) { each(it.job, it.wants_more); }
void fields(auto& each, Look& it) { each(it.job, it.serial, it.in_any_case, it.latest_round); }
void fields(auto& each, Seen& it) { each(it.job, it.serial, it.latest_round, it.stuck, it.ranks); }
void fields(auto& each, Failure& it) { each(it.rank, it.status, it.message, it.ends_job, it.is_death); }
void fields(auto& each, Ended& it) { each(it.rank, it.failure); }
void fields(auto& each, Died& it) { each(it.rank); }
void fields(auto& each, Remark& it) { each(it.text); }
void fields(auto& each, PassSignal& it) { each(it.signal); }
void fields(auto& each, End& it) { each(it.signal, it.job); }
void fields(auto& each, Forget& it) { each(it.job); }
void fields(auto& each, Finish& it) { each(it.milliseconds_for_stragglers); }
void fields(auto& each, AskOwner& it) { each(it.request); }
void fields(auto& each, AskSupervisor& it) { each(it.request); }
void fields(auto& each, Answer& it) { each(it.job, it.ticket, it.outcome, it.value); }

void fields(auto& each, Letter& it) { each(it.from, it.to, it.message); }

}  // namespace tessera::launcher

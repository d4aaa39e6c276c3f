// The table of bcol.h, for the engine's communicators and for simulated ones.
#pragma once

#include <memory>

#include "engine/objects/datatype/buffer.hpp"
#include "engine/objects/error/error_codes.hpp"
#include "engine/objects/op/operator.hpp"
#include "frameworks/coll/selection.hpp"

namespace tessera {

template <coll::Selection& selection_of(const tessera_communicator*)>
class BcolTable {
  // Keeps the allreduce's call alive for as long as its task.
  struct UsageAllreduce : tessera_coll_task {
    UsageAllreduce(const tessera_communicator* communicator, std::int32_t tag, std::int32_t* used)
        : tessera_coll_task{advance_allreduce, destroy_allreduce} {
      call.size = sizeof call;
      call.operation = TESSERA_ALLREDUCE;
      call.flags = TESSERA_COLL_IN_PLACE | TESSERA_COLL_UNORDERED;
      call.tag = tag;
      call.team = {communicator, communicator->rank, communicator->size, nullptr};
      call.op = &predefined_operator(MPI_MAX);
      call.send = call.receive = {used, 1, &predefined_datatype(MPI_INT32_T)};
    }

    static int advance_allreduce(tessera_coll_task* task) {
      tessera_coll_task* allreduce = static_cast<UsageAllreduce*>(task)->allreduce;
      return allreduce->advance(allreduce);
    }

    static void destroy_allreduce(tessera_coll_task* task) {
      const std::unique_ptr<UsageAllreduce> usage{static_cast<UsageAllreduce*>(task)};
      usage->allreduce->destroy(usage->allreduce);
    }

    tessera_coll_call call{};
    tessera_coll_task* allreduce = nullptr;
  };

  static int ask_used(const tessera_communicator* communicator, std::int32_t tag, const char* name,
                      std::uint32_t topologies, std::int32_t* used, tessera_coll_task** task) {
    int result = MPI_SUCCESS;
    const int error = error_class_of([&] {
      coll::Selection& selection = selection_of(communicator);
      *used = selection.bcol_usage().includes(name, topologies);
      auto usage = std::make_unique<UsageAllreduce>(communicator, tag, used);
      result = selection.start_flat(usage->call, &usage->allreduce);
      if (usage->allreduce != nullptr) *task = usage.release();
    });
    if (result == TESSERA_COLL_DECLINED) return MPI_ERR_UNSUPPORTED_OPERATION;
    return error != MPI_SUCCESS ? error : result;
  }

  static const tessera_coll* available(const tessera_communicator* communicator, std::int32_t index,
                                       const char** name) {
    const std::vector<Component>& bcols = selection_of(communicator).agreed().bcols;
    if (index >= std::ssize(bcols)) return nullptr;
    *name = bcols[index].descriptor->name;
    return &bcols[index].interface<tessera_coll>();
  }

  static int record_use(const tessera_communicator* communicator, const char* name,
                        std::uint32_t topologies) {
    return error_class_of([&] { selection_of(communicator).bcol_usage().record(name, topologies); });
  }

 public:
  static constexpr tessera_bcol_services table{
      .size = sizeof(tessera_bcol_services),
      .version = TESSERA_BCOL_SERVICES_VERSION,
      .requested = [](const char* name) -> int { return bcol::is_open(name); },
      .ask_used = ask_used,
      .available = available,
      .record_use = record_use,
  };
};

}  // namespace tessera

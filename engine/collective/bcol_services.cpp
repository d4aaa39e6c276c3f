#include "engine/collective/collective.hpp"
#include "engine/collective/services.hpp"
#include "engine/error/error_codes.hpp"

namespace tessera {
namespace {

// Keeps the allreduce's call alive for as long as its task.
struct Question : tessera_coll_task {
  Question(Communicator& communicator, Tag tag, std::int32_t* used)
      : tessera_coll_task{advance_question, destroy_question}, allreduce{TESSERA_ALLREDUCE, communicator} {
    const Buffer answer{used, 1, &predefined_datatype(MPI_INT32_T)};
    allreduce.name = nullptr;
    allreduce.tag = tag;
    allreduce.flags = TESSERA_COLL_IN_PLACE | TESSERA_COLL_UNORDERED;
    allreduce.set_send(answer);
    allreduce.set_receive(answer);
    allreduce.set_operator(predefined_operator(MPI_MAX));
  }

  static int advance_question(tessera_coll_task* task) {
    tessera_coll_task* inner = static_cast<Question*>(task)->inner;
    return inner->advance(inner);
  }

  static void destroy_question(tessera_coll_task* task) {
    const std::unique_ptr<Question> question{static_cast<Question*>(task)};
    question->inner->destroy(question->inner);
  }

  Collective allreduce;
  tessera_coll_task* inner = nullptr;
};

int ask_used(const tessera_communicator* face, Tag tag, const char* name, std::uint32_t topologies,
             std::int32_t* used, tessera_coll_task** task) {
  int result = MPI_SUCCESS;
  const int error = error_class_of([&] {
    Communicator& communicator = Communicator::from(*face);
    *used = communicator.collectives.bcol_usage().includes(name, topologies);
    auto question = std::make_unique<Question>(communicator, tag, used);
    result = communicator.collectives.start_flat(question->allreduce, &question->inner);
    if (question->inner != nullptr) *task = question.release();
  });
  if (result == TESSERA_COLL_DECLINED) return MPI_ERR_UNSUPPORTED_OPERATION;
  return error != MPI_SUCCESS ? error : result;
}

const tessera_coll* available(const tessera_communicator* communicator, std::int32_t index,
                              const char** name) {
  const std::vector<Component>& bcols = Communicator::from(*communicator).collectives.lineup().bcols;
  if (index >= std::ssize(bcols)) return nullptr;
  *name = bcols[index].descriptor->name;
  return &bcols[index].interface<tessera_coll>();
}

int record_use(const tessera_communicator* communicator, const char* name, std::uint32_t topologies) {
  return error_class_of(
      [&] { Communicator::from(*communicator).collectives.bcol_usage().record(name, topologies); });
}

constexpr tessera_bcol_services table{
    .size = sizeof table,
    .version = TESSERA_BCOL_SERVICES_VERSION,
    .requested = [](const char* name) -> int { return bcol::is_open(name); },
    .ask_used = ask_used,
    .available = available,
    .record_use = record_use,
};

}  // namespace

const tessera_bcol_services& bcol_services() { return table; }

}  // namespace tessera

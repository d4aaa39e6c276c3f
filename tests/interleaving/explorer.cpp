#include "explorer.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include "memory.hpp"
#include "process_images.hpp"

namespace tessera::interleaving {
namespace {

struct Fiber {
  bool can_run() const { return !finished && awaited == nullptr; }

  ucontext_t context;
  std::array<std::byte, std::size_t{128} * 1024> stack;
  const void* awaited;
  bool blocked_by_choice;
  bool finished;
};

struct Choice {
  int taken;
  int options;
};

const Program* program = nullptr;  // Null outside the exploration.
std::array<Fiber, most_threads> all_fibers;
ucontext_t scheduler;
int running = 0;

std::vector<Choice> path;  // An execution repeats these choices, and then takes each first option.
std::size_t depth = 0;
const char* fault_found = nullptr;
bool is_dropped = false;

std::span<Fiber> fibers() { return std::span(all_fibers).first(program->threads.size()); }

void run_fiber() {
  program->threads[running].body();
  fibers()[running].finished = true;
}

void prepare(Fiber& fiber) {
  fiber.awaited = nullptr;
  fiber.blocked_by_choice = fiber.finished = false;
  getcontext(&fiber.context);
  fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = fiber.stack.size()};
  fiber.context.uc_link = &scheduler;
  makecontext(&fiber.context, run_fiber, 0);
}

void execute(ProcessImages images) {
  memory::rewind();
  depth = 0;
  is_dropped = false;
  for (Fiber& fiber : fibers()) prepare(fiber);
  while (!is_dropped && fault_found == nullptr) {
    const auto next = std::ranges::find_if(fibers(), &Fiber::can_run);
    if (next == fibers().end()) break;
    running = static_cast<int>(next - fibers().begin());
    images.switch_to(program->threads[running].process);
    swapcontext(&scheduler, &next->context);
  }
  if (is_dropped || fault_found != nullptr) return;
  is_dropped = std::ranges::any_of(fibers(), &Fiber::blocked_by_choice);
  if (!is_dropped && !std::ranges::all_of(fibers(), &Fiber::finished)) fault_found = sleeps_for_ever;
}

bool take_next_path() {
  while (!path.empty() && ++path.back().taken == path.back().options) path.pop_back();
  return !path.empty();
}

[[noreturn]] void end_execution() {
  setcontext(&scheduler);
  __builtin_trap();
}

}  // namespace

Verdict explore(const Program& given) {
  memory::clear();
  ProcessImages images;
  for (const Thread& step : given.prelude) {
    images.switch_to(step.process);
    step.body();
  }
  images.put_aside();

  program = &given;
  path.clear();
  fault_found = nullptr;
  Verdict verdict;
  do {
    execute(images);
    if (!is_dropped) ++verdict.executions;
  } while (fault_found == nullptr && take_next_path());
  program = nullptr;
  if (fault_found != nullptr) {
    verdict.fault = fault_found;
    verdict.history = memory::history();
  }
  return verdict;
}

bool is_exploring() { return program != nullptr; }
int current_thread() { return running; }
int thread_count() { return static_cast<int>(fibers().size()); }

bool is_weakened(Weakening::Kind kind) {
  return is_exploring() && program->weakening.kind == kind &&
         program->weakening.process == program->threads[running].process;
}

int choose(int options) {
  if (options == 1) return 0;
  if (depth == path.size()) path.push_back({0, options});
  if (path[depth].options != options) report("the program does not repeat itself");
  return path[depth++].taken;
}

bool others_can_run() { return std::ranges::count_if(fibers(), &Fiber::can_run) > 1; }

void block(const void* awaited, bool by_choice) {
  Fiber& fiber = fibers()[running];
  fiber.awaited = awaited;
  fiber.blocked_by_choice = by_choice;
  swapcontext(&fiber.context, &scheduler);
  fiber.blocked_by_choice = false;
}

void unblock(const void* awaited) {
  for (Fiber& fiber : fibers())
    if (fiber.awaited == awaited) fiber.awaited = nullptr;
}

void report(const char* fault) {
  if (!is_exploring()) throw std::logic_error(std::string("in the prelude, ") + fault);
  fault_found = fault;
  end_execution();
}

void drop_execution() {
  is_dropped = true;
  end_execution();
}

}  // namespace tessera::interleaving

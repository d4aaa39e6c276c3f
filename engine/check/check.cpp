#include "engine/check/check.hpp"

#include <algorithm>

#include "engine/check/open_calls.hpp"
#include "engine/check/sends.hpp"
#include "engine/collective/services.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/objects/datatype/placements.hpp"
#include "frameworks/hook/hook.hpp"
#include "runtime/job.hpp"
#include "runtime/messages.hpp"

namespace tessera::check {
namespace {

// AddressSanitizer then sees the library's own accesses, as it sees the program's.
#ifdef __SANITIZE_ADDRESS__
constexpr bool library_is_sanitized = true;
#else
constexpr bool library_is_sanitized = false;
#endif

// A checker that has lost track would report mistakes that the program has not made.
[[noreturn]] void give_up(const std::exception& error) {
  say_and_end_job(fmt::format("--check cannot go on: {}", error.what()));
}

void check_thread(const Caller& caller, ThreadRules rules) {
  if (rules.level <= MPI_THREAD_FUNNELED && !rules.is_main_thread) {
    report("thread " + caller.describe(),
           fmt::format(
               "rank {} calls MPI from a second thread, but has only {}; ask MPI_Init_thread for more\n  {}",
               runtime::rank(), rules.name_of_level, caller.describe()));
  }
  if (rules.level != MPI_THREAD_SERIALIZED) return;
  for (const std::unique_ptr<OpenCall>& other : open_calls())
    if (other->thread != &this_thread())
      report("threads " + caller.describe(),
             fmt::format("two threads of rank {} are in MPI at once, but it has only {}\n  {}\n  {}",
                         runtime::rank(), rules.name_of_level, caller.describe(), other->caller->describe()));
}

// Displacements in bytes may lead from one object of the program to another.
bool lies_in_one_object(const Datatype& type) {
  switch (type.origin().combiner) {
    case MPI_COMBINER_NAMED:
      return true;
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_CONTIGUOUS:
    case MPI_COMBINER_VECTOR:
      return lies_in_one_object(type.blocks().type(0));
    case MPI_COMBINER_SUBARRAY:
      return lies_in_one_object(*type.origin().old_type);
    default:
      return false;
  }
}

std::uint32_t kind_of(const Datatype* element) {
  const Family family = element != nullptr && element->size > 1 ? element->family() : Family::other;
  if (family == Family::integer) return TESSERA_ELEMENT_INTEGER;
  // Reals of 16 bits are often kept in integers, as few compilers have a type for them.
  return family == Family::real && element->size > 2 ? TESSERA_ELEMENT_FLOATING : TESSERA_ELEMENT_OTHER;
}

// Looking at the heap or at debug information is slow, so a site's buffer is shown to the hooks only now and
// then, or when it grows.
void show_to_hooks(Caller& caller, const Buffer& buffer, Access access) {
  Caller::Shown& shown = caller.shown[access == Access::read ? 0 : 1];
  if (!is_due(shown.times) && buffer.bytes() <= shown.longest + shown.longest / 8) return;
  shown.longest = std::max(shown.longest, buffer.bytes());
  if (has_address_sanitizer() || has_valgrind() || !lies_in_one_object(*buffer.type)) return;
  const Span span = Span::of(buffer);
  const Datatype* element = buffer.type->element();
  const std::string contents = contents_of(buffer);
  hook::buffer_named({.size = sizeof(tessera_hook_buffer),
                      .element_kind = kind_of(element),
                      .element_size = element != nullptr ? element->size : 0,
                      .start = reinterpret_cast<const void*>(span.begin),
                      .bytes = static_cast<Count>(span.end - span.begin),
                      .contents = contents.c_str(),
                      .call = caller.describe().c_str()});
}

void add_buffer(const Buffer& buffer, Access access) {
  if (!is_thorough() || buffer.bytes() == 0) return;
  OpenCall& call = open_call();
  show_to_hooks(*call.caller, buffer, access);
  if (call.caller->makes_persistent_request) {
    call.buffers.push_back({call.caller, buffer, *buffer.type, access});
  } else if (call.is_checked_in_full) {
    call.uses.push_back(std::make_unique<Use>(NamedBuffer{call.caller, buffer, *buffer.type, access}));
  }
}

// One side of a collective: a list of blocks, or else equal ones in a row.
void add_blocks(void (*add)(const Buffer&), const tessera_buffer& first, const tessera_buffer* list,
                Count blocks) {
  if (list == nullptr) return add({first.base, first.count * blocks, &Datatype::from(*first.type)});
  for (const tessera_buffer& block : std::span{list, static_cast<std::size_t>(blocks)})
    add(Buffer::from(block));
}

// The checks on buffers read their bytes, and the heap around them.
bool is_on_device(const Buffer& buffer) {
  return accelerator::is_serving() && Placements{}.memory_of(buffer);
}

void use(const Buffer& buffer, Access access) {
  if (is_on_device(buffer)) return;
  show_to_sanitizer(buffer, buffer.bytes(), access);
  add_buffer(buffer, access);
}

}  // namespace

bool start(bool is_asked_for) {
  if (!is_asked_for && (library_is_sanitized || !has_address_sanitizer())) return false;
  thorough = is_asked_for;
  watch_messages();
  return true;
}

void begin_call(const char* function, const void* return_address, ThreadRules rules) noexcept try {
  if (!is_thorough()) return;
  site_of_call = calling_site(return_address);
  Caller& caller = Caller::of(function, site_of_call);
  Use::unguard_all(caller);
  check_thread(caller, rules);
  if (caller.may_synchronise) ++synchronising_calls;
  add_open_call(caller);
} catch (const std::exception& error) {
  give_up(error);
}

void note_failure() noexcept {
  if (OpenCall* call = is_thorough() ? find_open_call() : nullptr) call->has_failed = true;
}

void end_call() noexcept try {
  if (!is_thorough()) return;
  OpenCall& call = open_call();
  for (const auto& ending : call.endings) ending(call);
  remove_open_call(call);
  if (open_calls().empty() && !concurrency.has_progress_thread) Use::guard_all();
} catch (const std::exception& error) {
  give_up(error);
}

void reads(const Buffer& buffer) { use(buffer, Access::read); }
void writes(const Buffer& buffer) { use(buffer, Access::write); }

void receives(const Buffer& buffer) {
  if (is_thorough()) open_call().room = buffer.base;
  if (!buffer.is_on_device()) add_buffer(buffer, Access::write);
}

void exposes(void* start, Count bytes) {
  if (is_thorough() && start != nullptr && bytes > 0 && !is_on_device(Buffer::of_bytes(start, bytes)))
    show_to_hooks(*open_call().caller, Buffer::of_bytes(start, bytes), Access::write);
}

void takes_part(const Collective& call) {
  if (call.operation == TESSERA_BCAST) return (call.is_root() ? reads : writes)(Buffer::from(call.receive));
  // Blocks for MPI_PROC_NULL are not touched, so a neighbourhood's need not exist.
  if (call.neighbors != nullptr) return;
  if (!call.is_in_place() || call.is_scatter())
    add_blocks(reads, call.send, call.is_reduction() ? nullptr : call.send_blocks, call.blocks_to_send());
  const bool has_no_result = call.operation == TESSERA_EXSCAN && call.communicator().rank == 0;
  if (!(call.is_in_place() && call.is_scatter()) && !has_no_result)
    add_blocks(writes, call.receive, call.receive_blocks, call.blocks_to_receive());
}

}  // namespace tessera::check

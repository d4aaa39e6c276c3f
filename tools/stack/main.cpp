// Does with stacks what a crashed rank, or mpiexec, cannot do itself.
//
//   tessera_stack TEXT           Prints the text on standard error, with its marks named.
//   tessera_stack --pids PID...  Prints each process's main stack as marks, and then a zero byte.
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <iostream>
#include <memory>
#include <span>
#include <tessera/foreign_library.hpp>

#include "core/os/call_sites.hpp"
#include "core/os/messages.hpp"
#include "core/os/symbols.hpp"

namespace {

using namespace tessera;

constexpr unsigned most_seconds = 15;
constexpr int most_frames = 40;

class Unwinder {
 public:
  std::string stack_of(pid_t pid) {
    const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{dwfl_begin(&callbacks_), dwfl_end};
    session_ = session.get();
    lines_.clear();
    frames_ = 0;
    if (dwfl_linux_proc_report(session_, pid) == 0 && dwfl_report_end(session_, nullptr, nullptr) == 0 &&
        dwfl_linux_proc_attach(session_, pid, false) == 0)
      dwfl_getthread_frames(session_, pid, visit, this);
    return frames_ > 0 ? lines_
                       : fmt::format("\nno stack: the process cannot be traced ({})", dwfl_errmsg(-1));
  }

 private:
  static int visit(Dwfl_Frame* frame, void* self) { return static_cast<Unwinder*>(self)->add(frame); }

  // The frames within Tessera differ from rank to rank and tell the user nothing, so only the
  // outermost of them is kept.
  int add(Dwfl_Frame* frame) {
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    if (!is_exact) --address;
    Dwfl_Module* module = dwfl_addrmodule(session_, address);
    Dwarf_Addr bias = 0;
    const char* path =
        module != nullptr && dwfl_module_getelf(module, &bias) != nullptr
            ? dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)
            : "?";
    if (is_own_library(path)) lines_.clear();
    lines_ += fmt::format("\n{} {}{}+{:#x}{}", lines_.empty() ? "in" : "by", mark_begins, path,
                          address - bias, mark_ends);
    return ++frames_ < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  const plugin::ForeignLibrary library{"libdw.so.1"};
  TESSERA_IMPORT(dwfl_addrmodule);
  TESSERA_IMPORT(dwfl_begin);
  TESSERA_IMPORT(dwfl_build_id_find_debuginfo);
  TESSERA_IMPORT(dwfl_end);
  TESSERA_IMPORT(dwfl_errmsg);
  TESSERA_IMPORT(dwfl_frame_pc);
  TESSERA_IMPORT(dwfl_getthread_frames);
  TESSERA_IMPORT(dwfl_linux_proc_attach);
  TESSERA_IMPORT(dwfl_linux_proc_find_elf);
  TESSERA_IMPORT(dwfl_linux_proc_report);
  TESSERA_IMPORT(dwfl_module_getelf);
  TESSERA_IMPORT(dwfl_module_info);
  TESSERA_IMPORT(dwfl_report_end);

  const Dwfl_Callbacks callbacks_{dwfl_linux_proc_find_elf, dwfl_build_id_find_debuginfo, nullptr, nullptr};
  Dwfl* session_ = nullptr;
  std::string lines_;
  int frames_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  ::alarm(most_seconds);  // Its caller waits for it.
  if (argc == 2) {
    write_to_stderr(with_stack_named(argv[1]) + '\n');
    return 0;
  }
  Unwinder unwinder;
  for (int place = 2; place < argc; ++place)
    std::cout << unwinder.stack_of(std::stoi(argv[place])) << '\0' << std::flush;
  return 0;
} catch (const tessera::plugin::Declined& declined) {
  std::cerr << "tessera_stack: " << declined.reason << "; install elfutils (Debian: libdw1)\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "tessera_stack: " << error.what() << '\n';
  return 1;
}

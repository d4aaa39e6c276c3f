#include "tools/binaries/linkage.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string_view>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/os/descriptor.hpp"

namespace tessera::binaries {
namespace {

const char* own_loader() {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  if (::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &loader) == 0)
    fail(MPI_ERR_OTHER, "cannot find the system's loader");
  return loader.dli_fname;
}

// What ldd prints.
std::string trace_loading(const std::string& path, const std::vector<std::string>& environment) {
  const char* const loader = own_loader();
  std::vector<const char*> entries{"LD_TRACE_LOADED_OBJECTS=1"};
  for (const std::string& entry : environment) entries.push_back(entry.c_str());
  entries.push_back(nullptr);
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) fail(MPI_ERR_OTHER, "cannot make a pipe");
  const Descriptor reading(ends[0]);
  const pid_t child = ::fork();
  if (child == 0) {
    ::dup2(ends[1], STDOUT_FILENO);
    ::dup2(ends[1], STDERR_FILENO);
    ::execle(loader, loader, path.c_str(), nullptr, entries.data());
    ::_exit(1);
  }
  ::close(ends[1]);
  if (child < 0) fail(MPI_ERR_OTHER, "cannot start the loader {}", loader);

  std::string text;
  char piece[4096];
  for (ssize_t bytes = 0; (bytes = ::read(reading.get(), piece, sizeof piece)) > 0;)
    text.append(piece, bytes);
  ::waitpid(child, nullptr, 0);
  return text;
}

std::string_view before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

// The forms are "undefined symbol: NAME\t(PATH)", "\tNAME => not found" and "\t[NAME => ]PATH (ADDRESS)".
void read_line(std::string_view line, Linkage& linkage) {
  constexpr std::string_view undefined = "undefined symbol: ";
  constexpr std::string_view arrow = " => ";
  if (line.starts_with(undefined)) {
    linkage.missing_symbols.emplace(before(before(line.substr(undefined.size()), "\t"), ","));
  } else if (line.starts_with('\t') && line.ends_with(" => not found")) {
    linkage.is_dynamic = true;
    linkage.missing_libraries.emplace(before(line.substr(1), arrow));
  } else if (line.starts_with('\t') && line.ends_with(')')) {
    linkage.is_dynamic = true;
    const std::size_t place = line.find(arrow);
    line.remove_prefix(place == std::string_view::npos ? 1 : place + arrow.size());
    linkage.libraries.emplace_back(line.substr(0, line.rfind(" (")));
  }
}

}  // namespace

Linkage linkage_of(const std::string& path, const std::vector<std::string>& environment) {
  Linkage linkage;
  const std::string text = trace_loading(path, environment);
  for (const std::string_view line : mca::split(text, '\n')) read_line(line, linkage);
  return linkage;
}

}  // namespace tessera::binaries

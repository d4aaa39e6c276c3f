#include "inheritance.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <tessera/pmi.hpp>

namespace tessera::pmi_shared {
namespace {

constexpr char mark = '-';

std::string read_about(long pid, const char* file) {
  const std::string path = "/proc/" + std::to_string(pid) + "/" + file;
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  char piece[4096];
  while (const std::size_t bytes = stream ? std::fread(piece, 1, sizeof piece, stream.get()) : 0)
    text.append(piece, bytes);
  return text;
}

long parent_of(long pid) {
  const std::string status = read_about(pid, "status");
  constexpr std::string_view label = "\nPPid:";
  const std::size_t place = status.find(label);
  return place == status.npos ? 0 : std::strtol(&status[place + label.size()], nullptr, 10);
}

}  // namespace

void mark_as_taken(const char* variable) {
  // In place, since setenv would race with other threads' getenv, and would not show in /proc.
  char* value = std::getenv(variable);
  if (value && *value != '\0') *value = mark;
}

bool is_marked_as_taken(const char* variable) {
  const char* value = std::getenv(variable);
  return value && *value == mark;
}

bool is_taken_by_ancestor(const char* variable) {
  const char* value = std::getenv(variable);
  if (!value || *value == '\0') return false;
  const std::string any_entry = std::string(1, '\0').append(variable).append("=");
  const std::string marked_entry = (any_entry + mark).append(value + 1) + '\0';
  for (long pid = ::getppid(); pid > 1; pid = parent_of(pid)) {
    const std::string environment = '\0' + read_about(pid, "environ");
    if (environment.find(marked_entry) != environment.npos) return true;
    if (environment.find(any_entry) == environment.npos) break;  // The launcher, or something above it.
  }
  return false;
}

int decline_as_child(tessera_pmi_job* job) {
  job->started_by_rank = 1;
  return plugin::absent(job, "this program was started by a rank, and is not that rank");
}

}  // namespace tessera::pmi_shared

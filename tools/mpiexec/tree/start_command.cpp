#include "tools/mpiexec/tree/start_command.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <set>

#include "tools/mpiexec/base/pipe.hpp"
#include "tools/mpiexec/process/signals.hpp"

namespace tessera::launcher {
namespace {

// Messages name the program that does the work, and not the "env -u NAME" before it.
const std::string& program_in(const Words& words) {
  std::size_t place = 0;
  if (words.at(0) == "env")
    for (place = 1; place + 2 < words.size() && words[place] == "-u";) place += 2;
  return words[std::min(place, words.size() - 1)];
}

}  // namespace

StartCommand::StartCommand(const Words& words, const Inheritance& inheritance) : program_(program_in(words)) {
  Program program;
  program.command = words;
  Pipe down("a daemon");
  Pipe up("a daemon");
  Pipe errors("a daemon");
  pid_ = start_process({.executable = prepare_executable(program, {}, {}),
                        .more_environment = {},
                        .mask = {},
                        .inheritance = inheritance,
                        .input = down.reader.get(),
                        .output = up.writer.get(),
                        .errors = errors.writer.get(),
                        .leads_to_daemon = true});
  input_ = std::move(down.writer);
  output_ = std::move(up.reader);
  errors_ = std::move(errors.reader);
  for (const int descriptor : {output_.get(), errors_.get()}) ::fcntl(descriptor, F_SETFL, O_NONBLOCK);
}

void StartCommand::watch(EventLoop& loop) const {
  if (errors_) loop.wake_on(errors_.get());
}

void StartCommand::read_errors() { add_to_errors(read_available(errors_)); }

void StartCommand::add_to_errors(std::string_view text) {
  constexpr std::size_t most_kept = 2048;
  error_text_ += text;
  if (error_text_.size() > most_kept) error_text_.erase(0, error_text_.size() - most_kept);
}

void StartCommand::on_status(pid_t pid, int wait_status) {
  if (pid == pid_ && !has_ended() && !WIFSTOPPED(wait_status)) wait_status_ = wait_status;
}

void StartCommand::terminate() const {
  if (!has_ended()) ::kill(-pid_, SIGTERM);
}

bool StartCommand::has_exited_with(int status) const {
  return wait_status_ && WIFEXITED(*wait_status_) && WEXITSTATUS(*wait_status_) == status;
}

std::string StartCommand::describe_end() const {
  if (!wait_status_) return fmt::format("{} closed the connection", program_);
  if (WIFSIGNALED(*wait_status_))
    return fmt::format("{} was killed by {}", program_, signal_name(WTERMSIG(*wait_status_)));
  return fmt::format("{} exited with status {}", program_, WEXITSTATUS(*wait_status_));
}

std::string as_details(std::string_view text) {
  std::string details;
  std::set<std::string> seen;
  for (const std::string& line : words_of(text, "\r\n"))
    if (seen.insert(line).second) details += "\n  " + printable(line);
  return details;
}

}  // namespace tessera::launcher

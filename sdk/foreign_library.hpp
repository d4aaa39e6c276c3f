// Loads a network's library into a user's process without letting it change that process.
#pragma once

#include <dlfcn.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <tessera/btl.hpp>
#include <vector>

namespace tessera::plugin {

// While it lives, variables that the user has not set have the given values.
class EnvironmentDefaults {
 public:
  EnvironmentDefaults() = default;
  EnvironmentDefaults(const EnvironmentDefaults&) = delete;
  EnvironmentDefaults& operator=(const EnvironmentDefaults&) = delete;
  ~EnvironmentDefaults() {
    for (const char* name : added_) unsetenv(name);
  }

  void add(const char* name, const char* value) {
    if (std::getenv(name) != nullptr) return;
    added_.push_back(name);
    setenv(name, value, 0);
  }

 private:
  std::vector<const char*> added_;
};

// Puts back the signal handlers that it found.
class SignalHandlersKept {
 public:
  SignalHandlersKept() {
    for (int signal = 1; signal < signals; ++signal) sigaction(signal, nullptr, &found_[signal]);
  }
  SignalHandlersKept(const SignalHandlersKept&) = delete;
  SignalHandlersKept& operator=(const SignalHandlersKept&) = delete;
  ~SignalHandlersKept() {
    for (int signal = 1; signal < signals; ++signal) {
      struct sigaction now {};
      if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != found_[signal].sa_handler)
        sigaction(signal, &found_[signal], nullptr);
    }
  }

 private:
  static constexpr int signals = 32;
  struct sigaction found_[signals] {};
};

// A plugin that linked to the library would run its constructors whenever a tool lists the plugin, and before
// the environment could be prepared. The library is never unloaded. Both members throw Declined.
class ForeignLibrary {
 public:
  explicit ForeignLibrary(const char* file) : handle_{dlopen(file, RTLD_NOW | RTLD_LOCAL)} {
    if (handle_ == nullptr) throw Declined{dlerror()};
  }

  template <class Function>
  Function* function(const char* name) const {
    void* found = dlsym(handle_, name);
    if (found == nullptr) throw Declined{dlerror()};
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_;
};

}  // namespace tessera::plugin

// Declares a member that points to the function of that name, in a class that has a ForeignLibrary `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define TESSERA_IMPORT(name) decltype(::name)* const name = library.function<decltype(::name)>(#name)

// The copies of array sections that requests are using. While there are none, each call here costs one load.
#pragma once

#include <initializer_list>

#include "bindings/fortran/section.hpp"

namespace tessera::fortran {

// For every new request: an earlier one of its number may have ended in C, and left its copies here.
void keep_copies(int request, std::initializer_list<Section*> sections, bool is_started);

// Before persistent requests start.
void refresh_copies(const int* requests, int count);

// Before a request is freed.
void abandon_copies(int request);

// Surrounds a call that may complete requests, and delivers their results to the sections.
class Completion {
 public:
  Completion(const int* requests, int count);
  ~Completion();
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;

 private:
  struct Watched;
  Watched* watched_ = nullptr;  // Owned.
};

}  // namespace tessera::fortran

// The functions of pmi.h, through libpmix.
#pragma once

#include <tessera/pmi.h>

#include <string>

#include "values.hpp"

namespace tessera::pmix {

// For the event handlers, to which libpmix passes no context.
inline constinit pmix_proc_t own_name = {};

class Client {
 public:
  int join(tessera_pmi_job* job);
  static void abort(int code);
  static int put(const char* key, const void* value, std::size_t bytes);
  int fence();
  int get(int rank, const char* key, void* value, std::size_t* bytes);
  const char* attribute(const char* name);
  void process_sets(tessera_pmi_set_visitor* visit, void* context) const;
  static void leave();

  // These are in dynamic.cpp.
  static int spawn(tessera_pmi_spawn* order) noexcept;
  static const char* parent_message();
  static int publish_name(const char* service, const char* port);
  static int unpublish_name(const char* service, const char* port);
  int look_up_name(const char* service, const char** port);
  static void watch_deaths(void (*report)(int32_t rank));

 private:
  pmix_proc_t self_{};
  int job_size_ = 0;
  bool has_fenced_ = false;
  bool follows_program_ = false;  // An earlier program of this rank has left values in the store.
  std::string latest_text_;
};

}  // namespace tessera::pmix

// Owners for what libpmix hands out.
#pragma once

#include <pmix.h>

#include <memory>

namespace tessera::pmix {

struct Release {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }
};

using OwnedValue = std::unique_ptr<pmix_value_t, Release>;

// One directive of a call.
class Directive {
 public:
  explicit Directive(const char* flag) {
    const bool on = true;
    PMIx_Info_load(&info_, flag, &on, PMIX_BOOL);
  }
  Directive(const char* key, const char* text) { PMIx_Info_load(&info_, key, text, PMIX_STRING); }
  Directive(const char* key, int number) { PMIx_Info_load(&info_, key, &number, PMIX_INT); }
  ~Directive() { PMIX_INFO_DESTRUCT(&info_); }
  Directive(const Directive&) = delete;
  Directive& operator=(const Directive&) = delete;

  pmix_info_t* get() { return &info_; }

 private:
  pmix_info_t info_{};
};

inline pmix_proc_t with_rank(pmix_proc_t process, pmix_rank_t rank) {
  process.rank = rank;
  return process;
}

}  // namespace tessera::pmix

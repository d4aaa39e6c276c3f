// What later kernels offer, and the headers of glibc 2.28 and Linux 4.18 lack. The numbers are part of the
// kernel's ABI, so a library that was built on an old system uses these features on a new one.
#pragma once

#include <linux/userfaultfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<linux/close_range.h>)
#include <linux/close_range.h>
#else
#define CLOSE_RANGE_UNSHARE (1U << 1)
#endif

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#ifndef UFFD_USER_MODE_ONLY
#define UFFD_USER_MODE_ONLY 1
#endif

namespace tessera::plugin {

// gettid, which came with glibc 2.30.
inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace tessera::plugin

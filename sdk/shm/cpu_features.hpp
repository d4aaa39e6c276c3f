// On x86-64, defines CPU_FEATURE_ACTIVE. The C library has asked the CPU already, and in a virtual machine
// asking again is slow.
#pragma once

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#ifdef __clang__
#define _Bool bool  // The header below uses it, and in C++ only GCC provides it.
#endif
#include <sys/platform/x86.h>
#endif

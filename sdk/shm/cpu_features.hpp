// On x86-64, defines CPU_FEATURE_ACTIVE. The C library has asked the CPU already, and in a virtual machine
// asking again is slow.
#pragma once

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#ifdef __clang__
#define _Bool bool  // The header below uses it, and in C++ only GCC provides it.
#endif
#include <sys/platform/x86.h>
#endif

// Before version 2.34 glibc keeps the answers to itself, so the compiler's library asks again.
#if defined(__x86_64__) && !defined(CPU_FEATURE_ACTIVE)
#define CPU_FEATURE_ACTIVE(feature) (__builtin_cpu_supports(TESSERA_NAME_OF_##feature) != 0)
#define TESSERA_NAME_OF_AVX2 "avx2"
#define TESSERA_NAME_OF_AVX512BW "avx512bw"
#define TESSERA_NAME_OF_AVX512DQ "avx512dq"
#define TESSERA_NAME_OF_AVX512F "avx512f"
#define TESSERA_NAME_OF_AVX512VL "avx512vl"
#endif

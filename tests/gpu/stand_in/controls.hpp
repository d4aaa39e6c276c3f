// What the stand-in for libcuda.so.1 offers to tests, and no real driver does.
#pragma once

#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {

// After `skipped` more calls of that function, the next `times` fail with CUDA_ERROR_ILLEGAL_ADDRESS.
void stand_in_fail(const char* function, int skipped, int times);
// cuMemcpy2DAsync_v2 then moves nothing, and cuIpcOpenMemHandle_v2 maps other memory, though both succeed.
void stand_in_corrupt(const char* function);
// As while the program captures a graph: only a thread in the relaxed mode may ask about an event.
void stand_in_capture(bool is_capturing);

long stand_in_calls(const char* function);
long stand_in_open_mappings();
std::size_t stand_in_pinned_bytes();

// Where the bytes of an address really are, for a stand-in of a network card.
void* stand_in_backing(const void* address);
}
#pragma GCC visibility pop

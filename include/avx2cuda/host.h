/* Memory and errors for programs that call generated functions. Plain C, with no CUDA headers.
 * Every generated library exports these functions, and all copies in a process share one error
 * handler and one allocator. All of them may be called from any thread. */
/* Not `#pragma once`: a program may see a copy of this file beside each library. */
#ifndef AVX2CUDA_HOST_H
#define AVX2CUDA_HOST_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */
#include <stddef.h>

#define AVX2CUDA_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum avx2cuda_status {
  AVX2CUDA_SUCCESS = 0,
  AVX2CUDA_ERROR_NO_GPU = 1,
  AVX2CUDA_ERROR_OLD_DRIVER = 2,
  AVX2CUDA_ERROR_WRONG_ARCHITECTURE = 3,
  AVX2CUDA_ERROR_OUT_OF_MEMORY = 4,
  AVX2CUDA_ERROR_KERNEL_FAULT = 5,
  /* Plain host memory was passed where the bytes to copy cannot be worked out. */
  AVX2CUDA_ERROR_UNKNOWN_EXTENT = 6,
  /* Plain host memory was passed to an _async function, or behind a pointer that cannot move. */
  AVX2CUDA_ERROR_HOST_MEMORY = 7,
  AVX2CUDA_ERROR_INVALID_ARGUMENT = 8,
  /* Any other failure; the cause quotes CUDA. */
  AVX2CUDA_ERROR_RUNTIME = 9,
  /* The port was made with --require-parallel, and this call would run on one group. */
  AVX2CUDA_ERROR_NOT_PARALLEL = 10,
  /* With --checked: the port has not done what the original does. */
  AVX2CUDA_ERROR_DIFFERENT = 11,
  /* With --checked: the call would read a part of a mirror that the host has changed. */
  AVX2CUDA_ERROR_STALE_MIRROR = 12
} avx2cuda_status;

/* The same type as cudaStream_t. NULL is the default stream. The emulator ignores it. */
typedef struct CUstream_st* avx2cuda_stream;

/* The strings are never NULL, and last until the handler returns. */
typedef struct avx2cuda_error {
  avx2cuda_status status;
  const char* function;
  const char* argument; /* Empty if no single argument is to blame. */
  const char* cause;
} avx2cuda_error;

typedef void (*avx2cuda_error_handler)(const avx2cuda_error* error, void* user_data);

/* Every error goes to the handler, on the thread that made the call. If the handler returns, so
 * does the call, with a zero result or the error's status. NULL restores the default handler,
 * which prints the error and aborts. */
AVX2CUDA_API void avx2cuda_set_error_handler(avx2cuda_error_handler handler, void* user_data);

/* A short fixed description, such as "out of memory". */
AVX2CUDA_API const char* avx2cuda_status_string(avx2cuda_status status);

/* 64-byte-aligned memory that both CPU and GPU can address. It needs no extent and may hold
 * pointers. */
AVX2CUDA_API void* avx2cuda_alloc(size_t bytes);
AVX2CUDA_API void avx2cuda_free(void* memory);

typedef enum avx2cuda_backend {
  AVX2CUDA_BACKEND_EMULATOR = 0,
  AVX2CUDA_BACKEND_CUDA = 1
} avx2cuda_backend;

/* 1 if the process holds code for this back end and can run it, else 0. Never an error. */
AVX2CUDA_API int avx2cuda_backend_available(avx2cuda_backend backend);

/* 256-byte-aligned device memory, which only generated functions and avx2cuda_copy may touch.
 * A process that holds both back ends gets the GPU's memory if there is a GPU; the second form
 * chooses. On the emulator the memory starts out poisoned, and a guard page follows it. */
AVX2CUDA_API void* avx2cuda_device_alloc(size_t bytes);
AVX2CUDA_API void* avx2cuda_device_alloc_on(avx2cuda_backend backend, size_t bytes);
AVX2CUDA_API void avx2cuda_device_free(void* memory);

/* Copies between any two kinds of memory, after earlier work on the default stream, and waits. */
AVX2CUDA_API avx2cuda_status avx2cuda_copy(void* to, const void* from, size_t bytes);

/* A mirror is a device copy of host memory. Ports read and write that copy for any pointer into the
 * range, and copy nothing. Mirrors must not overlap. Unmirror memory before you free it. */
AVX2CUDA_API avx2cuda_status avx2cuda_mirror(const void* memory, size_t bytes);
/* These copy a part of a mirror: after the host has changed it, and before the host reads it. */
AVX2CUDA_API avx2cuda_status avx2cuda_update_device(const void* memory, size_t bytes);
AVX2CUDA_API avx2cuda_status avx2cuda_update_host(void* memory, size_t bytes);
/* Downloads what ports have written to the mirror that begins here, and frees the copy. */
AVX2CUDA_API avx2cuda_status avx2cuda_unmirror(const void* memory);

/* Waits for the stream's work, and reports a kernel that faulted. */
AVX2CUDA_API avx2cuda_status avx2cuda_synchronize(avx2cuda_stream stream);

/* Caps the device memory that one call may use for copies of host data. 0, the default, leaves
 * only the device's own limit. Loops that stream their data run in chunks that fit. */
AVX2CUDA_API void avx2cuda_set_memory_limit(size_t bytes);

/* Frees the current device's idle staging buffers, which are otherwise kept for later calls. */
AVX2CUDA_API void avx2cuda_trim(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif

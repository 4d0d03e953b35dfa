/* Gangplank's runtime: runs the functions and kernels of a bundle from `gangplank compile` on any GPU.
 *
 * A call that can fail gives a gangplank_status, and leaves the reason for gangplank_last_error. No call aborts or
 * unwinds on bad input. Any thread may use any handle, and handles may be freed in any order.
 *
 * SPDX-License-Identifier: Apache-2.0 OR MIT */

#ifndef GANGPLANK_H
#define GANGPLANK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release that this header is from. */
#define GANGPLANK_VERSION "0.1.0"
/* The number in the shared library's name. While it stays, functions and constants are only added. */
#define GANGPLANK_ABI_VERSION 1

/* The release of the library that is linked. */
const char *gangplank_version(void);

/* ---- Errors ---- */

typedef int32_t gangplank_status;
enum {
  GANGPLANK_OK = 0,
  GANGPLANK_ERROR_ARGUMENT = 1,    /* a null pointer, an unknown name, or a wrong type, shape or range */
  GANGPLANK_ERROR_NO_DEVICE = 2,   /* no device matches */
  GANGPLANK_ERROR_BUNDLE = 3,      /* the bundle is damaged, malformed or too new */
  GANGPLANK_ERROR_UNSUPPORTED = 4, /* the device lacks what the code needs */
  GANGPLANK_ERROR_LIMIT = 5,       /* a size is over a limit, or memory has run out */
  GANGPLANK_ERROR_KERNEL = 6,      /* a kernel failed; if it had started, every later call on its device gives this too */
  GANGPLANK_ERROR_DEVICE = 7,      /* the device was lost, or reported an error */
  GANGPLANK_ERROR_HOST = 8         /* a function's host code failed; the device and the program can still be used */
};

/* Why the last call that failed on this thread did, or "". It is valid until another fails on this thread. */
const char *gangplank_last_error(void);

/* ---- Devices ---- */

typedef struct gangplank_device gangplank_device;

/* `name` is "auto", "vulkan", "metal", "dx12", "gl", an index from `gangplank devices`, or part of a name. With NULL,
 * it is the value of the variable GANGPLANK_DEVICE, or else "auto". Like every call that makes a handle, it stores
 * NULL if it fails. */
gangplank_status gangplank_device_open(const char *name, gangplank_device **device);

/* The adapter, its backend and its driver. It is valid as long as the handle. */
const char *gangplank_device_name(const gangplank_device *device);

/* Waits for all that was launched, and reports the first kernel that failed. */
gangplank_status gangplank_device_wait(const gangplank_device *device);

/* The device stays open while any of its programs or buffers lives. Like every _free, it does nothing with NULL. */
void gangplank_device_free(gangplank_device *device);

/* ---- Buffers ---- */

typedef int32_t gangplank_type;
enum {
  GANGPLANK_I1 = 1, /* in a buffer, a byte that holds 0 or 1 */
  GANGPLANK_I8 = 2,
  GANGPLANK_I16 = 3,
  GANGPLANK_I32 = 4,
  GANGPLANK_I64 = 5, /* also `index`, unless the module makes that 32 bits wide */
  GANGPLANK_F16 = 6,
  GANGPLANK_BF16 = 7,
  GANGPLANK_F32 = 8,
  GANGPLANK_F64 = 9
};

/* An array in device memory. A memref of vectors or of complex numbers is a buffer of their scalars. Reads, writes and
 * launches take effect in the order of the calls. */
typedef struct gangplank_buffer gangplank_buffer;

/* `count` elements: a copy of `values`, or zeros if that is NULL. */
gangplank_status gangplank_buffer_create(const gangplank_device *device, gangplank_type type, size_t count,
                                         const void *values, gangplank_buffer **buffer);

/* Waits for earlier launches, and copies out `count` elements from the one numbered `first`. */
gangplank_status gangplank_buffer_read(const gangplank_buffer *buffer, size_t first, size_t count, void *values);

gangplank_status gangplank_buffer_write(const gangplank_buffer *buffer, size_t first, size_t count, const void *values);

void gangplank_buffer_free(gangplank_buffer *buffer);

/* ---- Programs ---- */

typedef struct gangplank_program gangplank_program;

enum {
  /* Takes only code that goes through naga, which validates each kernel and checks its accesses. Without it, code may
   * go to the driver as it is, so the bundle must be trusted as a shared library is. */
  GANGPLANK_LOAD_UNTRUSTED = 1,
  /* Promises that the bytes stay as they are until the program is freed. Its kernels then need not be copied, which is
   * quicker for a large bundle. */
  GANGPLANK_LOAD_BORROWED = 2
};

/* Loads the best code in a bundle that the device can run. Unless they are borrowed, the bytes are not needed
 * afterwards. */
gangplank_status gangplank_program_load(const gangplank_device *device, const void *bundle, size_t size, uint32_t flags,
                                        gangplank_program **program);

void gangplank_program_free(gangplank_program *program);

typedef struct gangplank_scalar {
  gangplank_type type;
  union {
    bool i1;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t f16;  /* its bits */
    uint16_t bf16; /* its bits */
    float f32;
    double f64;
  } value;
} gangplank_scalar;

/* A buffer if `buffer` is set, and otherwise `scalar`. Leave what you don't use zero:
 *
 *   {.scalar = {GANGPLANK_F32, {.f32 = 2}}}
 *   {.buffer = x}                                  all of it, where its length decides the shape
 *   {.buffer = x, .rank = 2, .sizes = sizes}       all of it, row-major
 *   {.buffer = x, .rank = 2, .sizes = sizes, .strides = strides, .offset = 1}   a view, in elements of the memref */
typedef struct gangplank_argument {
  gangplank_scalar scalar;
  const gangplank_buffer *buffer;
  size_t rank;
  const size_t *sizes;
  const ptrdiff_t *strides;
  size_t offset;
} gangplank_argument;

/* Launches an offload, after checking its arguments, and stores the first `result_count` of its results.
 * `gangplank inspect` lists what each offload takes and gives. The call waits only if the offload has results or
 * prints, so a kernel that fails may be reported by a later one. */
gangplank_status gangplank_launch(const gangplank_program *program, const char *offload,
                                  const gangplank_argument *arguments, size_t argument_count,
                                  gangplank_scalar *results, size_t result_count);

/* ---- Functions ---- */

/* The program's public functions. A signature is as MLIR writes it: "(index, memref<?xf32>) -> f32". The texts are
 * valid as long as the handle, and are NULL for a number that is too great. */
size_t gangplank_function_count(const gangplank_program *program);
const char *gangplank_function_name(const gangplank_program *program, size_t number);
const char *gangplank_function_signature(const gangplank_program *program, size_t number);

/* All that a gangplank_argument can be, under the same names, or else a row-major array on the host:
 *
 *   {.type = GANGPLANK_F32, .count = 6, .values = x}                              the function only reads it
 *   {.type = GANGPLANK_F32, .count = 6, .updated = x}                             it is copied back after the call
 *   {.type = GANGPLANK_F32, .count = 6, .values = x, .rank = 2, .sizes = sizes}   where `count` doesn't decide the shape
 *
 * One array may be given twice, but arrays that only overlap must not be `updated`. */
typedef struct gangplank_input {
  gangplank_scalar scalar;
  const gangplank_buffer *buffer;
  gangplank_type type;
  size_t count;
  const void *values;
  void *updated;
  size_t rank;
  const size_t *sizes;
  const ptrdiff_t *strides;
  size_t offset;
} gangplank_input;

#define GANGPLANK_MAX_RANK 16

/* A result: `scalar`, or if `buffer` is set, a row-major array of `count` scalars of the type `scalar.type`. That buffer
 * is yours, to read, to give to another call, and to free. A vector or a complex number is an array of its scalars. */
typedef struct gangplank_output {
  gangplank_scalar scalar;
  gangplank_buffer *buffer;
  size_t count;
  size_t rank;
  size_t sizes[GANGPLANK_MAX_RANK];
} gangplank_output;

/* Runs a function, with its loops, branches, calls and launches, and stores the first `output_count` of its results.
 * If it fails, it stores none. The call waits only where the host needs a value from the device, so a kernel that fails
 * may be reported by a later one. What the function prints goes to standard output, past C's own buffer. */
gangplank_status gangplank_call(const gangplank_program *program, const char *function, const gangplank_input *inputs,
                                size_t input_count, gangplank_output *outputs, size_t output_count);

#ifdef __cplusplus
}
#endif

#endif

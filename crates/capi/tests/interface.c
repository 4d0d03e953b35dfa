/* Every constant and struct of the header against the library, on the bundle of format version 1. */

#include <gangplank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) \
  if (!(condition)) (fprintf(stderr, "line %d: %s\n", __LINE__, gangplank_last_error()), exit(1))
#define FAILS(call, status, cause) EXPECT((call) == (status) && strstr(gangplank_last_error(), (cause)))

static char bundle[1 << 20];
static gangplank_device *device;
static gangplank_program *program;

static gangplank_argument integer(int64_t value) {
  return (gangplank_argument){.scalar = {GANGPLANK_I64, {.i64 = value}}};
}

static void loading(void) {
  size_t size = fread(bundle, 1, sizeof bundle, stdin);
  FAILS(gangplank_device_open("abacus", &device), GANGPLANK_ERROR_NO_DEVICE, "abacus");
  FAILS(gangplank_device_open("\xff", &device), GANGPLANK_ERROR_ARGUMENT, "UTF-8");
  FAILS(gangplank_device_open("vulkan", NULL), GANGPLANK_ERROR_ARGUMENT, "`device` is null");
  EXPECT(gangplank_device_open("vulkan", &device) == GANGPLANK_OK && strstr(gangplank_device_name(device), "vulkan"));

  program = (gangplank_program *)bundle;
  FAILS(gangplank_program_load(device, bundle, size - 1, 0, &program), GANGPLANK_ERROR_BUNDLE, "damaged");
  EXPECT(program == NULL);
  FAILS(gangplank_program_load(device, NULL, size, 0, &program), GANGPLANK_ERROR_ARGUMENT, "`bundle` is null");
  FAILS(gangplank_program_load(device, bundle, size, 4, &program), GANGPLANK_ERROR_ARGUMENT, "flags");
  EXPECT(gangplank_program_load(device, bundle, size, GANGPLANK_LOAD_UNTRUSTED, &program) == GANGPLANK_OK);
}

static void types(void) {
  const gangplank_type all[] = {GANGPLANK_I1,  GANGPLANK_I8,   GANGPLANK_I16, GANGPLANK_I32, GANGPLANK_I64,
                                GANGPLANK_F16, GANGPLANK_BF16, GANGPLANK_F32, GANGPLANK_F64};
  const char *names[] = {"scalar i1",  "scalar i8",   "scalar i16", "scalar i32", "scalar i64",
                         "scalar f16", "scalar bf16", "scalar f32", "scalar f64"};
  for (int i = 0; i < 9; i++) {
    gangplank_argument scalar = {.scalar = {.type = all[i]}};
    FAILS(gangplank_launch(program, "sum", &scalar, 1, NULL, 0), GANGPLANK_ERROR_ARGUMENT, names[i]);
  }
  gangplank_buffer *buffer;
  FAILS(gangplank_buffer_create(device, 0, 1, NULL, &buffer), GANGPLANK_ERROR_ARGUMENT, "no gangplank_type");
  FAILS(gangplank_buffer_create(device, GANGPLANK_F64, SIZE_MAX, NULL, &buffer), GANGPLANK_ERROR_LIMIT, "limit");
}

static void views(void) {
  int32_t values[] = {1, 2, 3, 4, 5, 0}, last = 6, found[2];
  gangplank_buffer *matrix, *sums;
  EXPECT(gangplank_buffer_create(device, GANGPLANK_I32, 6, values, &matrix) == GANGPLANK_OK);
  EXPECT(gangplank_buffer_create(device, GANGPLANK_I32, 2, NULL, &sums) == GANGPLANK_OK);
  EXPECT(gangplank_buffer_write(matrix, 5, 1, &last) == GANGPLANK_OK);
  FAILS(gangplank_buffer_read(sums, 0, SIZE_MAX, found), GANGPLANK_ERROR_ARGUMENT, "outside a buffer of 2");

  const size_t rows[] = {2, 3}, columns[] = {2, 2};
  const ptrdiff_t down[] = {1, 3};
  gangplank_argument arguments[] = {{.buffer = matrix, .rank = 2, .sizes = rows}, {.buffer = sums}};
  gangplank_scalar result;
  FAILS(gangplank_launch(program, "row_sums", arguments, 2, &result, 1), GANGPLANK_ERROR_ARGUMENT, "0 results");
  EXPECT(gangplank_buffer_read(sums, 0, 2, found) == GANGPLANK_OK && found[0] == 0);
  EXPECT(gangplank_launch(program, "row_sums", arguments, 2, NULL, 0) == GANGPLANK_OK);
  EXPECT(gangplank_buffer_read(sums, 0, 2, found) == GANGPLANK_OK && found[0] == 6 && found[1] == 15);

  arguments[0] = (gangplank_argument){.buffer = matrix, .rank = 2, .sizes = columns, .offset = 1};
  FAILS(gangplank_launch(program, "row_sums", arguments, 2, NULL, 0), GANGPLANK_ERROR_ARGUMENT, "`strides` is null");
  arguments[0].strides = down;
  EXPECT(gangplank_launch(program, "row_sums", arguments, 2, NULL, 0) == GANGPLANK_OK);
  EXPECT(gangplank_buffer_read(sums, 0, 2, found) == GANGPLANK_OK && found[0] == 7 && found[1] == 9);
  gangplank_buffer_free(matrix);
  gangplank_buffer_free(sums);
}

static void faults(void) {
  gangplank_buffer *total;
  int64_t found;
  EXPECT(gangplank_buffer_create(device, GANGPLANK_I64, 1, NULL, &total) == GANGPLANK_OK);
  gangplank_argument one = integer(1);
  gangplank_argument arguments[] = {one, one, one, integer(8), one, one, integer(1ll << 40), {.buffer = total}};
  EXPECT(gangplank_launch(program, "count", arguments, 8, NULL, 0) == GANGPLANK_OK);
  EXPECT(gangplank_buffer_read(total, 0, 1, &found) == GANGPLANK_OK && found == 8ll << 40);
  arguments[6] = integer(-1);
  EXPECT(gangplank_launch(program, "count", arguments, 8, NULL, 0) == GANGPLANK_OK);
  FAILS(gangplank_device_wait(device), GANGPLANK_ERROR_KERNEL, "must be positive");

  gangplank_device_free(device);
  gangplank_program_free(program);
  gangplank_program_free(NULL);
  FAILS(gangplank_buffer_read(total, 0, 1, &found), GANGPLANK_ERROR_KERNEL, "must be positive");
  gangplank_buffer_free(total);
}

int main(void) {
  EXPECT(strcmp(gangplank_version(), GANGPLANK_VERSION) == 0 && *gangplank_last_error() == '\0');
  loading();
  types();
  views();
  faults();
  puts("passed");
  return 0;
}

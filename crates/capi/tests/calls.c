/* `gangplank_call` and its structs against the library, on the bundle of format version 2. */

#include <gangplank.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) \
  if (!(condition)) (fprintf(stderr, "line %d: %s\n", __LINE__, gangplank_last_error()), exit(1))
#define FAILS(call, status, cause) EXPECT((call) == (status) && strstr(gangplank_last_error(), (cause)))

static char bundle[1 << 20];
static gangplank_device *device;
static gangplank_program *program;

static gangplank_input integer(int64_t value) { return (gangplank_input){.scalar = {GANGPLANK_I64, {.i64 = value}}}; }

static gangplank_input updated(int32_t *values, size_t count) {
  return (gangplank_input){.type = GANGPLANK_I32, .count = count, .updated = values};
}

/* A loop, a result of dynamic shape that stays on the device, and scratch with a constant. */
static void *exercise(void *seed) {
  for (int round = 0; round < 5; round++) {
    int32_t first = *(int32_t *)seed, row[] = {first, 2, 3}, all[6];
    EXPECT(gangplank_call(program, "double", (gangplank_input[]){integer(2), updated(row, 3)}, 2, NULL, 0) == 0);
    EXPECT(row[0] == 4 * first && row[2] == 12);

    gangplank_output matrix, sum;
    gangplank_input inputs[] = {{.type = GANGPLANK_I32, .count = 3, .values = row}, integer(2)};
    EXPECT(gangplank_call(program, "repeat", inputs, 2, &matrix, 1) == GANGPLANK_OK);
    EXPECT(matrix.scalar.type == GANGPLANK_I32 && matrix.count == 6);
    EXPECT(matrix.rank == 2 && matrix.sizes[0] == 2 && matrix.sizes[1] == 3);
    EXPECT(gangplank_buffer_read(matrix.buffer, 0, 6, all) == GANGPLANK_OK && all[3] == 4 * first);

    EXPECT(gangplank_call(program, "weigh", &(gangplank_input){.buffer = matrix.buffer}, 1, &sum, 1) == GANGPLANK_OK);
    EXPECT(!sum.buffer && sum.scalar.type == GANGPLANK_I32 && sum.scalar.value.i32 == 5 * (4 * first + 20));
    gangplank_buffer_free(matrix.buffer);
  }
  return NULL;
}

static void aliases(void) {
  int32_t x[] = {1, 2, 3};
  gangplank_input inputs[] = {{.type = GANGPLANK_I32, .count = 2, .values = x}, updated(x, 2)};
  EXPECT(gangplank_call(program, "add", inputs, 2, NULL, 0) == GANGPLANK_OK && x[1] == 4 && x[2] == 3);
  inputs[1] = updated(x + 1, 2);
  FAILS(gangplank_call(program, "add", inputs, 2, NULL, 0), GANGPLANK_ERROR_ARGUMENT, "overlaps");
  inputs[1] = inputs[0];
  FAILS(gangplank_call(program, "add", inputs, 2, NULL, 0), GANGPLANK_ERROR_ARGUMENT, "read-only");
}

static void mistakes(void) {
  int32_t x[] = {1, 2, 3, 4, 5, 6};
  gangplank_output output;
  const size_t sizes[] = {3, 2};
  gangplank_input turned = {.type = GANGPLANK_I32, .count = 6, .values = x, .rank = 2, .sizes = sizes};
  FAILS(gangplank_call(program, "alias", &turned, 1, NULL, 0), GANGPLANK_ERROR_ARGUMENT, "sizes [3, 2]");
  gangplank_input null = {.type = GANGPLANK_I32, .count = 1};
  FAILS(gangplank_call(program, "weigh", &null, 1, NULL, 0), GANGPLANK_ERROR_ARGUMENT, "`values` is null");
  FAILS(gangplank_call(program, "main", NULL, 0, &output, 1), GANGPLANK_ERROR_ARGUMENT, "gives 0 results");
  FAILS(gangplank_call(NULL, "main", NULL, 0, NULL, 0), GANGPLANK_ERROR_ARGUMENT, "`program` is null");
  gangplank_input outside[] = {updated(x, 6), integer(6)};
  FAILS(gangplank_call(program, "swap", outside, 2, NULL, 0), GANGPLANK_ERROR_HOST, "version2.mlir:");
}

int main(void) {
  size_t size = fread(bundle, 1, sizeof bundle, stdin);
  EXPECT(gangplank_device_open("vulkan", &device) == GANGPLANK_OK);
  EXPECT(gangplank_program_load(device, bundle, size, GANGPLANK_LOAD_BORROWED, &program) == GANGPLANK_OK);
  EXPECT(strcmp(gangplank_function_name(program, 2), "weigh") == 0);
  EXPECT(strcmp(gangplank_function_signature(program, 2), "(memref<?xi32>) -> i32") == 0);
  EXPECT(gangplank_function_name(program, gangplank_function_count(program)) == NULL);
  aliases();
  mistakes();

  pthread_t threads[3];
  int32_t seeds[] = {1, 10, 100};
  for (int i = 0; i < 3; i++) EXPECT(pthread_create(&threads[i], NULL, exercise, &seeds[i]) == 0);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  gangplank_program_free(program);
  gangplank_device_free(device);
  puts("passed");
  return 0;
}

/* Launches a shader from a bundle:
 *
 *   gangplank compile examples/kernels/scale.wgsl --constant block=2 -o scale.gpk
 *   ./scale < scale.gpk */

#include <gangplank.h>
#include <stdio.h>
#include <stdlib.h>

static void check(gangplank_status status) {
  if (status == GANGPLANK_OK) return;
  fprintf(stderr, "error: %s\n", gangplank_last_error());
  exit(1);
}

static gangplank_argument blocks(int64_t count) {
  return (gangplank_argument){.scalar = {GANGPLANK_I64, {.i64 = count}}};
}

int main(void) {
  static char bundle[1 << 20];
  size_t size = fread(bundle, 1, sizeof bundle, stdin);
  gangplank_device *device;
  gangplank_program *program;
  check(gangplank_device_open(NULL, &device));
  check(gangplank_program_load(device, bundle, size, 0, &program));

  float numbers[] = {1, 2, 3}, factor = 2.5f;
  gangplank_buffer *values, *uniform;
  check(gangplank_buffer_create(device, GANGPLANK_F32, 3, numbers, &values));
  check(gangplank_buffer_create(device, GANGPLANK_F32, 1, &factor, &uniform));

  /* The grid comes first, and then the bindings. */
  gangplank_argument arguments[] = {blocks(2), blocks(1), blocks(1), {.buffer = values}, {.buffer = uniform}};
  check(gangplank_launch(program, "scale", arguments, 5, NULL, 0));
  check(gangplank_buffer_read(values, 0, 3, numbers));
  printf("%g %g %g\n", numbers[0], numbers[1], numbers[2]);

  gangplank_buffer_free(uniform);
  gangplank_buffer_free(values);
  gangplank_program_free(program);
  gangplank_device_free(device);
  return 0;
}

/* Runs the kernels of ../rust/src/kernels.mlir from C.
 *
 *   gangplank compile examples/rust/src/kernels.mlir -o kernels.gpk
 *   cc examples/c/saxpy.c $(pkg-config --cflags --libs gangplank) -o saxpy
 *   ./saxpy kernels.gpk */

#include <gangplank.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000 };

static void fail(const char *reason) {
  fprintf(stderr, "error: %s\n", reason);
  exit(1);
}

static void check(gangplank_status status) {
  if (status != GANGPLANK_OK) fail(gangplank_last_error());
}

static gangplank_program *load(const gangplank_device *device, const char *path) {
  FILE *file = fopen(path, "rb");
  long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  void *bundle = size > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc(size) : NULL;
  if (!bundle || fread(bundle, size, 1, file) != 1) fail("can't read the bundle");
  fclose(file);

  gangplank_program *program;
  check(gangplank_program_load(device, bundle, size, 0, &program));
  free(bundle);
  return program;
}

int main(int argc, char **argv) {
  if (argc != 2) fail("give the path of a bundle");
  gangplank_device *device;
  check(gangplank_device_open(NULL, &device));
  gangplank_program *program = load(device, argv[1]);

  float values[COUNT];
  for (int i = 0; i < COUNT; i++) values[i] = i;
  gangplank_buffer *x, *y;
  check(gangplank_buffer_create(device, GANGPLANK_F32, COUNT, values, &x));
  check(gangplank_buffer_create(device, GANGPLANK_F32, COUNT, NULL, &y));

  gangplank_argument arguments[] = {{.scalar = {GANGPLANK_F32, {.f32 = 2}}}, {.buffer = x}, {.buffer = y}};
  check(gangplank_launch(program, "saxpy", arguments, 3, NULL, 0));
  gangplank_scalar total;
  check(gangplank_launch(program, "sum", &(gangplank_argument){.buffer = y}, 1, &total, 1));
  check(gangplank_buffer_read(y, 0, 3, values));
  printf("y starts with [%.1f, %.1f, %.1f], and sums to %.0f\n", values[0], values[1], values[2], total.value.f32);

  gangplank_buffer_free(x);
  gangplank_buffer_free(y);
  gangplank_program_free(program);
  gangplank_device_free(device);
  return 0;
}

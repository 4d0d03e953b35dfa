#include <gangplank.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 15 };

static void check(gangplank_status status) {
  if (status == GANGPLANK_OK) return;
  fprintf(stderr, "error: %s\n", gangplank_last_error());
  exit(1);
}

int main(void) {
  static char bundle[1 << 20];
  size_t size = fread(bundle, 1, sizeof bundle, stdin);
  gangplank_device *device;
  gangplank_program *program;
  check(gangplank_device_open(NULL, &device));
  check(gangplank_program_load(device, bundle, size, 0, &program));

  /* One edge of the plate is hot. */
  static float plate[N][N];
  for (int j = 0; j < N; j++) plate[0][j] = 100;

  const size_t sizes[] = {N, N};
  gangplank_input inputs[] = {
      {.type = GANGPLANK_F32, .count = N * N, .updated = plate, .rank = 2, .sizes = sizes},
      {.scalar = {GANGPLANK_F32, {.f32 = 0.01f}}},
  };
  gangplank_output sweeps;
  check(gangplank_call(program, "solve", inputs, 2, &sweeps, 1));
  printf("%d sweeps, and the centre is at %.1f\n", sweeps.scalar.value.i32, plate[N / 2][N / 2]);

  gangplank_program_free(program);
  gangplank_device_free(device);
  return 0;
}

/* Runs the `@main` of a bundle, which may be stripped: ./run app.gpk */

#include <gangplank.h>
#include <stdio.h>
#include <stdlib.h>

static void check(gangplank_status status) {
  if (status == GANGPLANK_OK) return;
  fprintf(stderr, "error: %s\n", gangplank_last_error());
  exit(1);
}

static void *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  void *bytes = end > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc(end) : NULL;
  if (!bytes || fread(bytes, 1, end, file) != (size_t)end) {
    fprintf(stderr, "error: can't read %s\n", path);
    exit(1);
  }
  fclose(file);
  *size = end;
  return bytes;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s BUNDLE\n", argv[0]);
    return 2;
  }
  size_t size;
  void *bundle = read_file(argv[1], &size);
  gangplank_device *device;
  gangplank_program *program;
  check(gangplank_device_open(NULL, &device));
  check(gangplank_program_load(device, bundle, size, 0, &program));
  free(bundle);

  check(gangplank_call(program, "main", NULL, 0, NULL, 0));
  check(gangplank_device_wait(device));
  gangplank_program_free(program);
  gangplank_device_free(device);
  return 0;
}

/* Stands in for OpenBLAS. Its Cholesky factorisation makes the file "started", and succeeds only if
 * the script then makes the file "go". */
#include <stdio.h>
#include <unistd.h>

void spotrf_(const char *triangle, const int *n, const float *a, const int *line, int *info) {
  (void)triangle, (void)n, (void)a, (void)line;
  FILE *started = fopen("started", "w");
  if (started) fclose(started);
  for (int tries = 0; tries < 30000 && access("go", F_OK); tries++)
    usleep(1000);
  *info = access("go", F_OK) != 0;
}

/* Runs a command and prints the peak resident memory, in KiB, of its largest process. A child
 * starts from its parent's peak, so the benchmark's interpreter cannot measure this itself. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  if (fork() == 0) return execvp(argv[1], argv + 1);
  int status;
  struct rusage usage;
  wait3(&status, 0, &usage);
  fprintf(stderr, "%ld\n", usage.ru_maxrss);
  return status != 0;
}

/* The stand-ins for the functions that start a program.
 *
 * The parent notes each program that it starts, and the tracer in the new process notes that it has begun. A program
 * that was started and has not begun has not loaded the tracer, as a static one does not. */
#include "notes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

/* The path by which this library was loaded. */
static const char *own_path = "";

/* One call that starts a program. The last three are those of posix_spawn. */
struct start {
  enum { EXECVE, EXECVPE, SPAWN, SPAWNP } function;
  const char *program;
  char *const *arguments;
  pid_t *child;
  const void *actions, *attributes;
};

static int start(struct start call, char *const *variables);

STAND_IN(int, execve, (const char *program, char *const *arguments, char *const *variables)) {
  return start((struct start){.function = EXECVE, .program = program, .arguments = arguments}, variables);
}

STAND_IN(int, execvpe, (const char *program, char *const *arguments, char *const *variables)) {
  return start((struct start){.function = EXECVPE, .program = program, .arguments = arguments}, variables);
}

STAND_IN(int, posix_spawn, (pid_t *child, const char *program, const void *actions, const void *attributes,
                            char *const *arguments, char *const *variables)) {
  return start((struct start){SPAWN, program, arguments, child, actions, attributes}, variables);
}

STAND_IN(int, posix_spawnp, (pid_t *child, const char *program, const void *actions, const void *attributes,
                             char *const *arguments, char *const *variables)) {
  return start((struct start){SPAWNP, program, arguments, child, actions, attributes}, variables);
}

STAND_IN(int, execv, (const char *program, char *const *arguments)) { return traced_execve(program, arguments, environ); }

STAND_IN(int, execvp, (const char *program, char *const *arguments)) {
  return traced_execvpe(program, arguments, environ);
}

/* Declares `arguments`, with `first` and all that follow it up to NULL, and `rest`, which then stands behind that. */
#define GATHER_ARGUMENTS                                                                  \
  va_list rest;                                                                           \
  size_t count = 1;                                                                       \
  va_start(rest, first);                                                                  \
  for (const char *next = first; next; next = va_arg(rest, char *)) count++;              \
  va_end(rest);                                                                           \
  char *arguments[count];                                                                 \
  arguments[0] = first;                                                                   \
  va_start(rest, first);                                                                  \
  for (size_t index = 1; index < count; index++) arguments[index] = va_arg(rest, char *)

STAND_IN(int, execl, (const char *program, char *first, ...)) {
  GATHER_ARGUMENTS;
  va_end(rest);
  return traced_execv(program, arguments);
}

STAND_IN(int, execlp, (const char *program, char *first, ...)) {
  GATHER_ARGUMENTS;
  va_end(rest);
  return traced_execvp(program, arguments);
}

STAND_IN(int, execle, (const char *program, char *first, ...)) {
  GATHER_ARGUMENTS;
  char *const *variables = va_arg(rest, char *const *);
  va_end(rest);
  return traced_execve(program, arguments, variables);
}

TRACED(int, system, (const char *command), (command), note(EXEC, AT_FDCWD, "/bin/sh"))
TRACED(FILE *, popen, (const char *command, const char *mode), (command, mode), note(EXEC, AT_FDCWD, "/bin/sh"))
/* The program has no name here, so it counts as one that was not seen. */
TRACED(int, fexecve, (int file, char *const *arguments, char *const *variables), (file, arguments, variables),
       note(EXEC, file, "."))

/* With no call, it only looks the functions up, which is not safe after vfork. */
static int pass_on(const struct start *call, char *const *variables) {
  __auto_type next_execve = NEXT(execve);
  __auto_type next_execvpe = NEXT(execvpe);
  __auto_type next_spawn = NEXT(posix_spawn);
  __auto_type next_spawnp = NEXT(posix_spawnp);
  if (!call) return 0;
  if (call->function == EXECVE) return next_execve(call->program, call->arguments, variables);
  if (call->function == EXECVPE) return next_execvpe(call->program, call->arguments, variables);
  __auto_type spawn = call->function == SPAWN ? next_spawn : next_spawnp;
  return spawn(call->child, call->program, call->actions, call->attributes, call->arguments, variables);
}

/* A parent may give its child variables of its own, so the two that the tracer needs are put back. */
static int start(struct start call, char *const *given) {
  size_t count = 0;
  while (given && given[count]) count++;
  char *variables[count + 3];
  char *given_preload = find_variable(given, PRELOAD);
  size_t used = 0;
  for (size_t index = 0; index < count; index++) {
    if (given[index] != given_preload) variables[used++] = given[index];
  }

  const char *others = given_preload ? given_preload : PRELOAD;
  char preload[strlen(others) + strlen(own_path) + 2];
  strcpy(preload, others);
  if (!strstr(others, own_path)) strcat(strcat(preload, given_preload ? ":" : ""), own_path);
  variables[used++] = preload;
  if (*trace_variable() && !find_variable(given, TRACE_VARIABLE "=")) variables[used++] = (char *)trace_variable();
  variables[used] = NULL;

  note(EXEC, AT_FDCWD, call.program);
  int failure = pass_on(&call, variables);
  if (failure) note_with(EXEC_FAILED, AT_FDCWD, call.program, call.program);
  return failure;
}

/* The path is the one that the parent gave. The detail is the file that runs, which for a script is its interpreter. */
__attribute__((constructor)) static void begin(void) {
  int callers_errno = errno;
  Dl_info library;
  if (dladdr((void *)begin, &library)) own_path = library.dli_fname;
  pass_on(NULL, NULL);
  char running[PATH_MAX] = "";
  syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", running, sizeof running - 1);
  note_with(BEGIN, AT_FDCWD, (const char *)getauxval(AT_EXECFN), running);
  note_libraries();
  errno = callers_errno;
}

/* A program that is built with AddressSanitizer would refuse to run, since its runtime is not the first library. */
STAND_IN(const char *, __asan_default_options, (void)) { return "verify_asan_link_order=0"; }

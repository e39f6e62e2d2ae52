/* The tracer is a library that LD_PRELOAD puts in each process of a step. Its functions stand in front of
 * the C library's, and append a note of each path to the file that FGDB_TRACE names. linux.rs reads them.
 *
 * It is in C because stable Rust cannot define a variadic function such as execl. Its code may run in a signal
 * handler or after vfork, so it allocates nothing. It never changes what a call returns, nor errno. */
#pragma once
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>

#define TRACE_VARIABLE "FGDB_TRACE"

/* What is about to be done with a path. The letters are read in linux.rs. */
enum action {
  READ = 'r',
  LOOK = 's',
  LIST = 'l',
  LIST_TREE = 't',
  WRITE = 'w',
  CREATE = 'c',
  REPLACE = 'p',
  MADE = 'm',
  LINK = 'k',
  EXEC = 'x',
  EXEC_FAILED = 'f',
  BEGIN = 'b',
};

/* A relative `path` starts from the folder that has the descriptor `folder`. */
void note(enum action action, int folder, const char *path);
void note_with(enum action action, int folder, const char *path, const char *detail);
/* Notes each shared library that is loaded now. */
void note_libraries(void);

/* The entry `NAME=VALUE` that starts with `start`, or NULL. */
char *find_variable(char *const *variables, const char *start);
/* This process's entry for FGDB_TRACE. It is empty outside a step. */
const char *trace_variable(void);

/* Starts the definition of a function that takes the place of the C library's. It has another name in C, since the
 * headers declare these functions differently in each version of glibc. */
#define STAND_IN(type, name, parameters)                                                \
  __attribute__((visibility("default"))) type traced_##name parameters __asm__(#name); \
  type traced_##name parameters

/* The C library's own function of that name. It is NULL if this glibc is too old to have it. */
#define NEXT(name)                                                                  \
  ({                                                                                \
    static void *known;                                                             \
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);                        \
    if (!found) {                                                                   \
      found = dlsym(RTLD_NEXT, #name);                                              \
      __atomic_store_n(&known, found, __ATOMIC_RELAXED);                            \
    }                                                                               \
    (__typeof__(&traced_##name))found;                                              \
  })

/* Defines a stand-in that runs `noting`, and then passes the call on. */
#define TRACED(type, name, parameters, arguments, noting) \
  STAND_IN(type, name, parameters) {                      \
    __typeof__(&traced_##name) next = NEXT(name);         \
    if (!next) {                                          \
      errno = ENOSYS;                                     \
      return (type)-1;                                    \
    }                                                     \
    noting;                                               \
    return next arguments;                                \
  }

/* Writes the notes. Each is five texts that end in NUL: the action, the process, the time at which the file was
 * modified (empty if there is none), its whole path, and a detail. */
#include "notes.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* fgdb's hook looks for this path once Python has started. */
#define PYTHON_HAS_STARTED "/fgdb-has-started/python"
#define TRACE_FILE "/memfd:fgdb-trace"
/* F_GET_SEALS and F_SEAL_SHRINK, which older headers lack. */
#define GET_SEALS 1034
#define SEAL_SHRINK 2
#define NUMBER_SIZE 24
#define RECENT_NOTES 16384

/* From then on the hook notes the installed modules, which are most of the paths that Python touches. */
static bool has_python_started;
/* The hashes of some notes that this process has written, so that a loop does not repeat them. */
static uint64_t recent[RECENT_NOTES];

char *find_variable(char *const *variables, const char *start) {
  for (; variables && *variables; variables++) {
    if (strncmp(*variables, start, strlen(start)) == 0) return *variables;
  }
  return NULL;
}

/* A step that `preload` has forked sets the variable anew. One that clears its variables keeps the first value. */
const char *trace_variable(void) {
  static char first[64];
  const char *now = find_variable(environ, TRACE_VARIABLE "=");
  if (now && !first[0] && strlen(now) < sizeof first) strcpy(first, now);
  return now ? now : first;
}

/* Writes the digits at the end of `buffer`, and returns their start. */
static char *decimal(uint64_t number, char buffer[NUMBER_SIZE]) {
  char *start = buffer + NUMBER_SIZE - 1;
  *start = '\0';
  do {
    *--start = (char)('0' + number % 10);
    number /= 10;
  } while (number);
  return start;
}

static bool ends_with(const char *text, const char *ending) {
  size_t length = strlen(text), ending_length = strlen(ending);
  return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

/* The data files of a package are still noted, since one that did not come from an index counts by its files. */
static bool is_noted_by_python(enum action action, const char *path) {
  if (!has_python_started || !strstr(path, "/lib/python3.") || strstr(path, "/..")) return false;
  bool is_code = ends_with(path, ".py") || ends_with(path, ".pyc") || ends_with(path, ".so");
  return action == LOOK || action == LIST || (action == READ && is_code);
}

/* Puts the path of the folder in front of a relative one. It fails if the result is too long. */
static bool make_whole(int folder, const char *path, char whole[PATH_MAX]) {
  long length;
  if (folder == AT_FDCWD) {
    length = syscall(SYS_getcwd, whole, PATH_MAX) - 1;
  } else {
    char digits[NUMBER_SIZE], link[NUMBER_SIZE + 16] = "/proc/self/fd/";
    strcat(link, decimal((unsigned)folder, digits));
    length = syscall(SYS_readlinkat, AT_FDCWD, link, whole, PATH_MAX);
  }
  if (length <= 0 || (size_t)length + strlen(path) + 2 > PATH_MAX) return false;
  whole[length] = '/';
  strcpy(whole + length + 1, path);
  return true;
}

/* FNV-1a. */
static uint64_t add_to_hash(uint64_t hash, const char *text) {
  for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  return hash;
}

static bool is_repeated(enum action action, const char *trace, const char *modified, const char *path) {
  /* The reader counts the other notes. */
  if (action != READ && action != LOOK && action != WRITE) return false;
  uint64_t hash = 0xcbf29ce484222325 + (uint64_t)action * 4 + has_python_started * 2u + (*modified != '\0');
  hash = add_to_hash(add_to_hash(hash, trace), path);
  if (action == READ) hash = add_to_hash(hash, modified);
  return __atomic_exchange_n(&recent[hash % RECENT_NOTES], hash, __ATOMIC_RELAXED) == hash;
}

/* Once fgdb has closed a trace, its path in /proc may lead to any other file. */
static bool is_trace(const char *path) {
  char target[sizeof TRACE_FILE] = "";
  syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
  return strcmp(target, TRACE_FILE) == 0;
}

/* Tells the reader that a note is missing. This needs neither a free descriptor nor memory. */
static void mark_as_incomplete(const char *trace) {
  if (is_trace(trace)) syscall(SYS_fchmodat, AT_FDCWD, trace, S_IRUSR);
}

/* The file is not kept open, since the step may close it, and get its number for one of its own. */
static void append(const char *trace, enum action action, const char *modified, const char *path, const char *detail) {
  char digits[NUMBER_SIZE], letter[] = {(char)action, '\0'};
  const char *texts[5] = {letter, decimal((uint64_t)getpid(), digits), modified, path, detail};
  struct iovec parts[5];
  long size = 0;
  for (int index = 0; index < 5; index++) {
    parts[index] = (struct iovec){(void *)texts[index], strlen(texts[index]) + 1};
    size += (long)parts[index].iov_len;
  }
  long file = syscall(SYS_openat, AT_FDCWD, trace, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
  /* The seal shows that what was opened is a trace. */
  bool is_open = file >= 0 && syscall(SYS_fcntl, file, GET_SEALS) == SEAL_SHRINK;
  if (!is_open || syscall(SYS_writev, file, parts, 5) != size) mark_as_incomplete(trace);
  if (file >= 0) syscall(SYS_close, file);
}

static void write_note(enum action action, int folder, const char *path, const char *detail) {
  const char *trace = strchr(trace_variable(), '=');
  if (!trace++) return;
  struct stat file;
  char digits[NUMBER_SIZE], whole[PATH_MAX];
  const char *modified = "";
  if (syscall(SYS_newfstatat, folder, path, &file, 0) == 0) {
    modified = decimal((uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec, digits);
  }
  if (path[0] != '/') {
    if (!make_whole(folder, path, whole)) {
      if (*modified) mark_as_incomplete(trace);
      return;
    }
    path = whole;
  }
  if (!is_repeated(action, trace, modified, path)) append(trace, action, modified, path, detail);
  if (strcmp(path, PYTHON_HAS_STARTED) == 0) has_python_started = true;
}

void note_with(enum action action, int folder, const char *path, const char *detail) {
  if (!path || !*path || is_noted_by_python(action, path)) return;
  int callers_errno = errno;
  write_note(action, folder, path, detail);
  errno = callers_errno;
}

void note(enum action action, int folder, const char *path) { note_with(action, folder, path, ""); }

static int note_library(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size, (void)data;
  /* The program itself and the kernel's vDSO have no path here. */
  if (strchr(library->dlpi_name, '/')) note(READ, AT_FDCWD, library->dlpi_name);
  return 0;
}

void note_libraries(void) { dl_iterate_phdr(note_library, NULL); }

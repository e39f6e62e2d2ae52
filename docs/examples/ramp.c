/* y=ramp(): writes 1, 2, ... n to data.csv. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#endif

#include "fgdb_block.h"

#define MAX_PATH_BYTES 4096

static const char *describe(void) { return "y=ramp()"; }

static const char *manifest(void) {
  return "{\"version\": \"0.1.0\", \"summary\": \"Counts from 1 to n\", \"parameters\": ["
         "{\"name\": \"n\", \"type\": \"integer\", \"help\": \"The last value\","
         " \"default\": \"5\", \"min\": \"1\", \"max\": \"1000000000\"}]}";
}

/* The host, and each of its callbacks, may be NULL. */
static int32_t fail(const FgdbHost *host, const char *message) {
  if (host && host->set_error) host->set_error(host->ctx, message);
  return 1;
}

/* Paths are UTF-8, which the C library does not take on Windows. "b" keeps the line ends as they are. */
#ifdef _WIN32
static wchar_t *widen(const char *path, wchar_t wide[MAX_PATH_BYTES]) {
  MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, MAX_PATH_BYTES);
  return wide;
}
#define WIDE(path) widen(path, (wchar_t[MAX_PATH_BYTES]){0})
static FILE *create(const char *path) { return _wfopen(WIDE(path), L"wb"); }
static int move(const char *from, const char *to) { return MoveFileExW(WIDE(from), WIDE(to), MOVEFILE_REPLACE_EXISTING); }
static void discard(const char *path) { _wremove(WIDE(path)); }
#else
static FILE *create(const char *path) { return fopen(path, "wb"); }
static int move(const char *from, const char *to) { return rename(from, to) == 0; }
static void discard(const char *path) { remove(path); }
#endif

static int32_t run(const FgdbRequest *request) {
  const FgdbHost *host = request->host;
  long n = 5;
  for (size_t i = 0; i < request->param_count; i++) {
    char *end;
    if (strcmp(request->params[i].name, "n") != 0) return fail(host, "the only parameter is `n`");
    n = strtol(request->params[i].value, &end, 10);
    if (*end || n < 1 || n > 1000000000) return fail(host, "`n` must be 1 to 1000000000");
  }

  /* The file gets its name once it is whole, so a failure keeps an earlier data.csv. */
  char path[MAX_PATH_BYTES], draft[MAX_PATH_BYTES];
  snprintf(path, sizeof path, "%s/data.csv", request->output_dir);
  int length = snprintf(draft, sizeof draft, "%s/data.part", request->output_dir);
  FILE *file = length < MAX_PATH_BYTES ? create(draft) : NULL;
  if (!file) return fail(host, "cannot create data.csv");
  int cancelled = 0;
  fputs("data\n", file);
  for (long value = 1; value <= n && !cancelled; value++) {
    fprintf(file, "%ld\n", value);
    if (host && value % 65536 == 1) {
      if (host->progress) host->progress(host->ctx, (uint64_t)value, (uint64_t)n);
      cancelled = host->cancelled && host->cancelled(host->ctx);
    }
  }
  int failed = ferror(file);
  if (fclose(file) == 0 && !failed && !cancelled && move(draft, path)) return 0;
  discard(draft);
  return fail(host, cancelled ? "cancelled" : "cannot write data.csv");
}

const FunctionBlock *fgdb_function_block_v1(void) {
  static const FunctionBlock block = {
      sizeof(FunctionBlock), FGDB_ABI_MAJOR, FGDB_ABI_MINOR, describe, manifest, run, NULL};
  return &block;
}

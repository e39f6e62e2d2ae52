/* Loads a block and runs it: host LIBRARY OUTPUT_DIR [NAME VALUE]... */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "fgdb_block.h"

#define MAX_PARAMS 16

static void show_error(void *ctx, const char *message) { fprintf(ctx, "error: %s\n", message); }

int main(int argc, char **argv) {
  if (argc < 3 || argc % 2 == 0 || argc > 3 + 2 * MAX_PARAMS) {
    fputs("usage: host LIBRARY OUTPUT_DIR [NAME VALUE]...\n", stderr);
    return 2;
  }
  /* RTLD_NOW finds a missing import here, not in mid-run. A block is never unloaded. */
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  FgdbEntry entry = NULL;
  if (library) *(void **)&entry = dlsym(library, FGDB_ENTRY_SYMBOL);
  if (!entry) {
    show_error(stderr, dlerror());
    return 1;
  }
  const FunctionBlock *block = entry();
  if (block->abi_major != FGDB_ABI_MAJOR || block->struct_size < sizeof(FunctionBlock)) {
    show_error(stderr, "the block has another ABI");
    return 1;
  }
  puts(block->describe());

  if (mkdir(argv[2], 0777) != 0 && errno != EEXIST) {
    perror(argv[2]);
    return 1;
  }
  FgdbParam params[MAX_PARAMS];
  size_t count = 0;
  for (int i = 3; i < argc; i += 2) params[count++] = (FgdbParam){argv[i], argv[i + 1]};
  FgdbHost host = {.struct_size = sizeof host, .ctx = stderr, .set_error = show_error};
  FgdbRequest request = {
      .struct_size = sizeof request, .output_dir = argv[2], .params = params, .param_count = count, .host = &host};
  return block->run(&request) == 0 ? 0 : 1;
}

/* Loads a block and runs it: host LIBRARY OUTPUT_DIR [-i INPUT_DIR]... [NAME VALUE]... */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "fgdb_block.h"

#define MAX_PAIRS 16

static void show_error(void *ctx, const char *message) { fprintf(ctx, "error: %s\n", message); }

/* Counts the words between the brackets of a notation such as `y=add(a, b)`. */
static size_t count_inputs(const char *notation) {
  size_t count = 0;
  const char *rest = notation + strcspn(notation, "(");
  for (rest += strspn(rest, "(, "); *rest != ')' && *rest != '\0'; rest += strspn(rest, ", ")) {
    rest += strcspn(rest, ",)");
    count++;
  }
  return count;
}

int main(int argc, char **argv) {
  if (argc < 3 || argc % 2 == 0 || argc > 3 + 2 * MAX_PAIRS) {
    fputs("usage: host LIBRARY OUTPUT_DIR [-i INPUT_DIR]... [NAME VALUE]...\n", stderr);
    return 2;
  }
  /* RTLD_NOW finds a missing import here, not in mid-run. The library stays loaded. */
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

  const char *inputs[MAX_PAIRS];
  FgdbParam params[MAX_PAIRS];
  FgdbHost host = {.struct_size = sizeof host, .ctx = stderr, .set_error = show_error};
  FgdbRequest request = {
      .struct_size = sizeof request, .output_dir = argv[2], .inputs = inputs, .params = params, .host = &host};
  for (int i = 3; i < argc; i += 2) {
    if (strcmp(argv[i], "-i") == 0) {
      inputs[request.input_count++] = argv[i + 1];
    } else {
      params[request.param_count++] = (FgdbParam){argv[i], argv[i + 1]};
    }
  }
  /* A block may read as many inputs as it names, without looking at the count. */
  size_t taken = count_inputs(block->describe());
  if (request.input_count != taken) {
    fprintf(stderr, "error: the block takes %zu input(s), not %zu\n", taken, request.input_count);
    return 1;
  }

  if (mkdir(argv[2], 0777) != 0 && errno != EEXIST) {
    perror(argv[2]);
    return 1;
  }
  return block->run(&request) == 0 ? 0 : 1;
}

/* Gets a block's result in memory, and prints it: values LIBRARY [NAME VALUE]... */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fgdb_block.h"

#define MAX_PARAMS 16
#define MAX_COLUMNS 256

typedef struct {
  size_t count;
  FgdbBuffer buffers[MAX_COLUMNS];
  char *names[MAX_COLUMNS];
  /* NULL for a column of numbers. */
  char **labels[MAX_COLUMNS];
} Table;

static void show_error(void *ctx, const char *message) { fprintf(ctx, "error: %s\n", message); }

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory && count > 0) {
    show_error(stderr, "the result is too large to hold in memory");
    exit(1);
  }
  return memory;
}

static char *copy(const char *text) { return strcpy(allocate(strlen(text) + 1, 1), text); }

/* The column is only lent, so this copies what it needs. */
static void add_column(void *ctx, const FgdbColumn *column) {
  Table *table = ctx;
  if (table->count == MAX_COLUMNS) return; /* Then `fill` refuses the number of buffers. */
  size_t place = table->count++;
  table->buffers[place] = (FgdbBuffer){allocate(column->rows, 8), column->rows, column->value_type};
  table->names[place] = copy(column->name);
  if (column->label_count > 0) table->labels[place] = allocate(column->label_count, sizeof(char *));
  for (size_t i = 0; i < column->label_count; i++) table->labels[place][i] = copy(column->labels[i]);
}

static void print_column(const char *name, char **labels, FgdbBuffer buffer) {
  const int64_t *integers = buffer.data;
  const double *reals = buffer.data;
  printf("%s:", name);
  for (size_t row = 0; row < buffer.rows; row++) {
    if (buffer.value_type == FGDB_TYPE_F64) {
      printf(" %g", reals[row]);
    } else if (labels) {
      printf(" %s", labels[integers[row]]);
    } else {
      printf(" %" PRId64, integers[row]);
    }
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  if (argc < 2 || argc % 2 != 0 || argc > 2 + 2 * MAX_PARAMS) {
    fputs("usage: values LIBRARY [NAME VALUE]...\n", stderr);
    return 2;
  }
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  FgdbEntry entry = NULL;
  if (library) *(void **)&entry = dlsym(library, FGDB_ENTRY_SYMBOL);
  if (!entry) {
    show_error(stderr, dlerror());
    return 1;
  }
  const FunctionBlock *block = entry();
  const FgdbValues *values = NULL;
  if (block->abi_major == FGDB_ABI_MAJOR && block->struct_size >= sizeof *block && block->get_extension) {
    values = block->get_extension(FGDB_EXT_VALUES);
  }
  if (!values || values->struct_size < sizeof *values || !strstr(block->describe(), "()")) {
    show_error(stderr, "the block gives no values in memory, or it needs inputs");
    return 1;
  }

  FgdbParam params[MAX_PARAMS];
  FgdbHost host = {.struct_size = sizeof host, .ctx = stderr, .set_error = show_error};
  FgdbRequest request = {.struct_size = sizeof request, .params = params, .host = &host};
  for (int i = 2; i < argc; i += 2) params[request.param_count++] = (FgdbParam){argv[i], argv[i + 1]};

  static Table table;
  if (values->columns(&request, add_column, &table) != 0) return 1;
  if (values->fill(&request, table.buffers, table.count) != 0) return 1;
  for (size_t i = 0; i < table.count; i++) print_column(table.names[i], table.labels[i], table.buffers[i]);
  return 0;
}

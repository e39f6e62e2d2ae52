/*
 * The FGDB function block ABI, version 1. SPDX-License-Identifier: MIT
 *
 * A block is a shared library that exports fgdb_function_block_v1. Strings are UTF-8 and end in
 * NUL. No memory changes owner. The structs are frozen: the ABI grows through get_extension.
 *
 * Generated from fgdb-block/src/abi.rs; docs/abi.md says how.
 */
#ifndef FGDB_BLOCK_H
#define FGDB_BLOCK_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
#define FGDB_EXPORT __declspec(dllexport)
#else
#define FGDB_EXPORT __attribute__((visibility("default")))
#endif

/**
 * The name of the one function that a block exports.
 */
#define FGDB_ENTRY_SYMBOL "fgdb_function_block_v1"

/**
 * The id under which a block offers FgdbValidate.
 */
#define FGDB_EXT_VALIDATE "fgdb.validate/1"

/**
 * The id under which a block offers FgdbValues.
 */
#define FGDB_EXT_VALUES "fgdb.values/1"

/**
 * A host refuses a block of any other major version.
 */
#define FGDB_ABI_MAJOR 1

/**
 * A host accepts every minor version.
 */
#define FGDB_ABI_MINOR 0

/**
 * Log level: detail that a host may drop.
 */
#define FGDB_LOG_DEBUG 0

/**
 * Log level: ordinary news.
 */
#define FGDB_LOG_INFO 1

/**
 * Log level: the run goes on, but the user should look.
 */
#define FGDB_LOG_WARNING 2

/**
 * Log level: something failed. Only the status that `run` returns fails the run.
 */
#define FGDB_LOG_ERROR 3

/**
 * Type of a column: `int64_t`.
 */
#define FGDB_TYPE_I64 1

/**
 * Type of a column: `double`.
 */
#define FGDB_TYPE_F64 2

/**
 * One named argument. Values of every type are text, so C needs no JSON parser.
 */
typedef struct FgdbParam {
  /**
   * A name from the manifest. A block fails the run on a name that it does not know.
   */
  const char *name;
  /**
   * The value as the user wrote it. A block fails the run on a value that it cannot use.
   */
  const char *value;
} FgdbParam;

/**
 * What a host offers to a running block. Each callback may be NULL. A block
 * calls them only during `run`, and only on the thread that called `run`.
 */
typedef struct FgdbHost {
  /**
   * The size of this struct as the host knows it: a minimum, never compared for equality.
   */
  uint32_t struct_size;
  /**
   * The host's own; pass it as the first argument of each callback.
   */
  void *ctx;
  /**
   * Logs one message at an FGDB_LOG_* level. The message is borrowed for the call.
   */
  void (*log)(void *ctx, int32_t level, const char *message);
  /**
   * Reports that `done` of `total` units of work are finished.
   */
  void (*progress)(void *ctx, uint64_t done, uint64_t total);
  /**
   * Not 0 once the host wants the run to stop. `run` then returns soon, with a failure.
   */
  int32_t (*cancelled)(void *ctx);
  /**
   * Says why the run is about to fail. The host copies the message; the last one wins.
   */
  void (*set_error)(void *ctx, const char *message);
  /**
   * The host's extension of that id, valid during `run`, or NULL if it is not offered.
   */
  const void *(*get_extension)(void *ctx, const char *id);
} FgdbHost;

/**
 * One call of a block. It, and all that it points to, is borrowed for the call.
 */
typedef struct FgdbRequest {
  /**
   * The size of this struct as the host knows it: a minimum, never compared for equality.
   */
  uint32_t struct_size;
  /**
   * The existing folder in which to write at least one file. A `system.json` there is the host's.
   */
  const char *output_dir;
  /**
   * The input folders, in the operation's order. A block changes nothing in them.
   * May be NULL when `input_count` is 0.
   */
  const char *const *inputs;
  /**
   * As many as `describe` names.
   */
  size_t input_count;
  /**
   * The parameters that were given; the block supplies its own defaults.
   * May be NULL when `param_count` is 0.
   */
  const struct FgdbParam *params;
  /**
   * The number of `params`.
   */
  size_t param_count;
  /**
   * May be NULL.
   */
  const struct FgdbHost *host;
} FgdbRequest;

/**
 * A block's table. It is static, like the strings that it returns, and is valid while
 * its library is loaded. Only `get_extension` may be NULL. Any thread may call any function.
 */
typedef struct FunctionBlock {
  /**
   * The size of this struct as the block knows it: a minimum, never compared for equality.
   */
  uint32_t struct_size;
  /**
   * FGDB_ABI_MAJOR.
   */
  uint16_t abi_major;
  /**
   * FGDB_ABI_MINOR.
   */
  uint16_t abi_minor;
  /**
   * The notation `out=name(a,b)`, which names the block and fixes its number of inputs.
   */
  const char *(*describe)(void);
  /**
   * JSON: `{version, summary, parameters: [{name, type, help, default?, min?, max?,
   * choices?, aliases?}]}`. The types are `integer`, `number` and `string`; a host passes
   * a value of any other type on as text. Every value is written as a string, and unknown
   * keys are ignored. Where `seed` is declared and the user gives none, a recording host
   * draws one.
   */
  const char *(*manifest)(void);
  /**
   * Computes the result; 0 is success. It may be called from several threads at once.
   * It leaves no thread running, and lets no panic or exception out.
   */
  int32_t (*run)(const struct FgdbRequest *request);
  /**
   * The block's static extension of that id, or NULL if it is not offered.
   */
  const void *(*get_extension)(const char *id);
} FunctionBlock;

/**
 * The optional block extension FGDB_EXT_VALIDATE. With it a host refuses, before anything
 * runs, parameters that the manifest cannot rule out, such as a minimum above a maximum.
 */
typedef struct FgdbValidate {
  /**
   * The size of this struct as the block knows it: a minimum, never compared for equality.
   */
  uint32_t struct_size;
  /**
   * Returns 0 if `run` would accept the request's parameters, under the rules of `run`.
   * It reads only `params` and `host`, and writes no file. Never NULL.
   */
  int32_t (*validate)(const struct FgdbRequest *request);
} FgdbValidate;

/**
 * One column of a result. It, and all that it points to, is borrowed for the callback.
 */
typedef struct FgdbColumn {
  /**
   * Its header.
   */
  const char *name;
  /**
   * If there are any, each integer is the place of a label here, from 0.
   * May be NULL when `label_count` is 0.
   */
  const char *const *labels;
  /**
   * The number of `labels`, which is 0 for a column of numbers.
   */
  size_t label_count;
  /**
   * An FGDB_TYPE_* value.
   */
  int32_t value_type;
  /**
   * The number of its values.
   */
  uint64_t rows;
} FgdbColumn;

/**
 * A host's callback, which gets each column in turn.
 */
typedef void (*FgdbOnColumn)(void *ctx, const struct FgdbColumn *column);

/**
 * The host's memory for one column.
 */
typedef struct FgdbBuffer {
  /**
   * Room for `rows` values, aligned for their type. It overlaps no other buffer.
   */
  void *data;
  /**
   * The `rows` of the column.
   */
  size_t rows;
  /**
   * The `value_type` of the column.
   */
  int32_t value_type;
} FgdbBuffer;

/**
 * The optional block extension FGDB_EXT_VALUES. It gives the values that reading the files of
 * `run` would give, and writes no file. Both functions keep the rules of `run`, and ignore
 * `output_dir`. Neither is NULL. To know the seed, pass one.
 */
typedef struct FgdbValues {
  /**
   * The size of this struct as the block knows it: a minimum, never compared for equality.
   */
  uint32_t struct_size;
  /**
   * Calls `on_column` with `ctx` for each column that the request would give; 0 is success.
   */
  int32_t (*columns)(const struct FgdbRequest *request, FgdbOnColumn on_column, void *ctx);
  /**
   * Fills one buffer for each of those columns; 0 is success. It fails if the number of
   * buffers, a type or a number of rows is wrong. After a failure the buffers hold no result.
   */
  int32_t (*fill)(const struct FgdbRequest *request, const struct FgdbBuffer *buffers, size_t buffer_count);
} FgdbValues;

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The one symbol that a block defines. It returns the block's static table, never NULL.
 */
FGDB_EXPORT const FunctionBlock *fgdb_function_block_v1(void);

/**
 * Its type, for a host that looks FGDB_ENTRY_SYMBOL up.
 */
typedef const FunctionBlock *(*FgdbEntry)(void);

#ifdef __cplusplus
}
#endif

/* The build fails here under a setting, such as struct packing, that changes the layout. */
#define FGDB_GUARD(name, holds) typedef char fgdb_layout_of_##name[(holds) ? 1 : -1]
FGDB_GUARD(host, sizeof(FgdbHost) == 7 * sizeof(void *) && offsetof(FgdbHost, ctx) == sizeof(void *));
FGDB_GUARD(param, sizeof(FgdbParam) == 2 * sizeof(void *));
FGDB_GUARD(request, sizeof(FgdbRequest) == 7 * sizeof(void *) && offsetof(FgdbRequest, output_dir) == sizeof(void *));
FGDB_GUARD(block, sizeof(FunctionBlock) == 8 + 4 * sizeof(void *) && offsetof(FunctionBlock, describe) == 8);
FGDB_GUARD(validate, sizeof(FgdbValidate) == 2 * sizeof(void *));
FGDB_GUARD(column, offsetof(FgdbColumn, rows) == 4 * sizeof(void *));
FGDB_GUARD(buffer, sizeof(FgdbBuffer) == 3 * sizeof(void *));
FGDB_GUARD(values, sizeof(FgdbValues) == 3 * sizeof(void *));
#undef FGDB_GUARD

#endif /* FGDB_BLOCK_H */

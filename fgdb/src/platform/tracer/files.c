/* The stand-ins for the functions that take the path of a file or a folder. */
#include "notes.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note_open(int folder, const char *path, int flags) {
  if (flags & (O_DIRECTORY | O_PATH)) {
    note(LOOK, folder, path);
  } else if (flags & O_EXCL) {
    note(CREATE, folder, path);
  } else if (flags & O_TRUNC) {
    note(REPLACE, folder, path);
  } else {
    if ((flags & O_ACCMODE) != O_WRONLY) note(READ, folder, path);
    if ((flags & O_ACCMODE) == O_WRONLY) note(WRITE, folder, path);
    else if (flags & O_CREAT) note(CREATE, folder, path);
  }
}

static void note_fopen(const char *path, const char *mode) {
  int flags = strchr(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
  if (mode[0] != 'r') flags |= O_CREAT;
  if (mode[0] == 'w') flags |= strchr(mode, 'x') ? O_EXCL : O_TRUNC;
  note_open(AT_FDCWD, path, flags);
}

/* A file that is moved or linked is read under its new name. */
static void note_new_name(enum action action, int old_folder, const char *old, int new_folder, const char *new) {
  note(READ, old_folder, old);
  note(action, new_folder, new);
}

/* Many functions have a second name that ends in 64, which on a 64-bit system is the same function. */
#define TRACED_64(type, name, parameters, arguments, noting) \
  TRACED(type, name, parameters, arguments, noting)          \
  TRACED(type, name##64, parameters, arguments, noting)

/* Opening. On x86-64 and ARM64, `mode` is passed in the same way whether or not the function is variadic. */
TRACED_64(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), note_open(AT_FDCWD, path, flags))
TRACED_64(int, openat, (int folder, const char *path, int flags, mode_t mode), (folder, path, flags, mode),
          note_open(folder, path, flags))
TRACED_64(int, creat, (const char *path, mode_t mode), (path, mode), note(REPLACE, AT_FDCWD, path))
TRACED_64(FILE *, fopen, (const char *path, const char *mode), (path, mode), note_fopen(path, mode))
TRACED_64(FILE *, freopen, (const char *path, const char *mode, FILE *file), (path, mode, file), note_fopen(path, mode))
TRACED(int, posix_spawn_file_actions_addopen, (void *actions, int file, const char *path, int flags, mode_t mode),
       (actions, file, path, flags, mode), note_open(AT_FDCWD, path, flags))

/* _FORTIFY_SOURCE makes a program call these in place of the above. */
TRACED(int, __open_2, (const char *path, int flags), (path, flags), note_open(AT_FDCWD, path, flags))
TRACED(int, __open64_2, (const char *path, int flags), (path, flags), note_open(AT_FDCWD, path, flags))
TRACED(int, __openat_2, (int folder, const char *path, int flags), (folder, path, flags), note_open(folder, path, flags))
TRACED(int, __openat64_2, (int folder, const char *path, int flags), (folder, path, flags),
       note_open(folder, path, flags))

/* Making. */
TRACED(int, mkdir, (const char *path, mode_t mode), (path, mode), note(CREATE, AT_FDCWD, path))
TRACED(int, mkdirat, (int folder, const char *path, mode_t mode), (folder, path, mode), note(CREATE, folder, path))
TRACED(int, symlink, (const char *target, const char *path), (target, path), note_with(LINK, AT_FDCWD, path, target))
TRACED(int, symlinkat, (const char *target, int folder, const char *path), (target, folder, path),
       note_with(LINK, folder, path, target))
TRACED(int, link, (const char *old, const char *new), (old, new), note_new_name(CREATE, AT_FDCWD, old, AT_FDCWD, new))
TRACED(int, linkat, (int from, const char *old, int to, const char *new, int flags), (from, old, to, new, flags),
       note_new_name(CREATE, from, old, to, new))
TRACED(int, rename, (const char *old, const char *new), (old, new),
       note_new_name(REPLACE, AT_FDCWD, old, AT_FDCWD, new))
TRACED(int, renameat, (int from, const char *old, int to, const char *new), (from, old, to, new),
       note_new_name(REPLACE, from, old, to, new))
TRACED(int, renameat2, (int from, const char *old, int to, const char *new, unsigned flags), (from, old, to, new, flags),
       note_new_name(REPLACE, from, old, to, new))

/* The name of a temporary file or folder is known only afterwards. */
#define TEMPORARY(type, name, parameters, arguments, failure) \
  STAND_IN(type, name, parameters) {                          \
    type made = NEXT(name) arguments;                         \
    if (made != failure) note(MADE, AT_FDCWD, pattern);       \
    return made;                                              \
  }
#define TEMPORARY_FILE(name, parameters, arguments) \
  TEMPORARY(int, name, parameters, arguments, -1)   \
  TEMPORARY(int, name##64, parameters, arguments, -1)

TEMPORARY(char *, mkdtemp, (char *pattern), (pattern), NULL)
TEMPORARY_FILE(mkstemp, (char *pattern), (pattern))
TEMPORARY_FILE(mkostemp, (char *pattern, int flags), (pattern, flags))
TEMPORARY_FILE(mkstemps, (char *pattern, int ending), (pattern, ending))
TEMPORARY_FILE(mkostemps, (char *pattern, int ending, int flags), (pattern, ending, flags))

/* Looking. */
TRACED(int, access, (const char *path, int mode), (path, mode), note(LOOK, AT_FDCWD, path))
TRACED(int, eaccess, (const char *path, int mode), (path, mode), note(LOOK, AT_FDCWD, path))
TRACED(int, euidaccess, (const char *path, int mode), (path, mode), note(LOOK, AT_FDCWD, path))
TRACED(int, faccessat, (int folder, const char *path, int mode, int flags), (folder, path, mode, flags),
       note(LOOK, folder, path))
TRACED(int, chdir, (const char *path), (path), note(LOOK, AT_FDCWD, path))
TRACED(int, statx, (int folder, const char *path, int flags, unsigned mask, void *found),
       (folder, path, flags, mask, found), note(LOOK, folder, path))
TRACED(ssize_t, readlink, (const char *path, char *target, size_t size), (path, target, size), note(LOOK, AT_FDCWD, path))
TRACED(ssize_t, readlinkat, (int folder, const char *path, char *target, size_t size), (folder, path, target, size),
       note(LOOK, folder, path))
TRACED(ssize_t, __readlink_chk, (const char *path, char *target, size_t size, size_t room), (path, target, size, room),
       note(LOOK, AT_FDCWD, path))
TRACED(char *, canonicalize_file_name, (const char *path), (path), note(LOOK, AT_FDCWD, path))
TRACED(char *, __realpath_chk, (const char *path, char *real, size_t room), (path, real, room), note(LOOK, AT_FDCWD, path))

/* Before glibc 2.36, dlsym finds an old realpath that refuses NULL. */
STAND_IN(char *, realpath, (const char *path, char *real)) {
  if (!real) return traced_canonicalize_file_name(path);
  note(LOOK, AT_FDCWD, path);
  return NEXT(realpath)(path, real);
}

/* A program that was built before glibc 2.33 calls __xstat in place of stat, and no glibc is sure to have both. So
 * all these ask the kernel, whose struct is the same. */
static int look(int folder, const char *path, void *found, int flags) {
  note(LOOK, folder, path);
  return (int)syscall(SYS_newfstatat, folder, path, found, flags);
}

#define LOOKING(name, parameters, arguments)                 \
  STAND_IN(int, name, parameters) { return look arguments; } \
  STAND_IN(int, name##64, parameters) { return look arguments; }
#define VERSION int version __attribute__((unused))

LOOKING(stat, (const char *path, void *found), (AT_FDCWD, path, found, 0))
LOOKING(lstat, (const char *path, void *found), (AT_FDCWD, path, found, AT_SYMLINK_NOFOLLOW))
LOOKING(fstatat, (int folder, const char *path, void *found, int flags), (folder, path, found, flags))
LOOKING(__xstat, (VERSION, const char *path, void *found), (AT_FDCWD, path, found, 0))
LOOKING(__lxstat, (VERSION, const char *path, void *found), (AT_FDCWD, path, found, AT_SYMLINK_NOFOLLOW))
LOOKING(__fxstatat, (VERSION, int folder, const char *path, void *found, int flags), (folder, path, found, flags))

/* Listing. The C library's own calls of opendir pass no stand-in, so each function that lists has one. */
static void note_trees(char *const *paths) {
  for (; *paths; paths++) note(LIST_TREE, AT_FDCWD, *paths);
}

static void note_pattern(const char *pattern);

TRACED(void *, opendir, (const char *path), (path), note(LIST, AT_FDCWD, path))
TRACED(void *, fdopendir, (int folder), (folder), note(LIST, folder, "."))
TRACED(ssize_t, getdents64, (int folder, void *names, size_t size), (folder, names, size), note(LIST, folder, "."))
TRACED_64(int, scandir, (const char *path, void *names, void *filter, void *order), (path, names, filter, order),
          note(LIST, AT_FDCWD, path))
TRACED_64(int, scandirat, (int folder, const char *path, void *names, void *filter, void *order),
          (folder, path, names, filter, order), note(LIST, folder, path))
TRACED_64(int, ftw, (const char *path, void *visit, int most), (path, visit, most), note(LIST_TREE, AT_FDCWD, path))
TRACED_64(int, nftw, (const char *path, void *visit, int most, int flags), (path, visit, most, flags),
          note(LIST_TREE, AT_FDCWD, path))
TRACED(void *, fts_open, (char *const *paths, int flags, void *order), (paths, flags, order), note_trees(paths))
TRACED(void *, fts64_open, (char *const *paths, int flags, void *order), (paths, flags, order), note_trees(paths))
TRACED_64(int, glob, (const char *pattern, int flags, void *on_error, glob_t *found), (pattern, flags, on_error, found),
          note_pattern(pattern))

/* Notes each folder in which a pattern's last part is sought. Finding those notes the folders above them. */
static void note_pattern(const char *pattern) {
  if (!pattern || !strpbrk(pattern, "*?[{")) {
    note(LOOK, AT_FDCWD, pattern);
    return;
  }
  const char *slash = strrchr(pattern, '/');
  char *parent = slash ? strndupa(pattern, (size_t)(slash == pattern ? 1 : slash - pattern)) : ".";
  int callers_errno = errno;
  glob_t folders;
  if (traced_glob(parent, GLOB_BRACE | GLOB_TILDE, NULL, &folders) == 0) {
    for (size_t index = 0; index < folders.gl_pathc; index++) note(LIST, AT_FDCWD, folders.gl_pathv[index]);
    globfree(&folders);
  }
  errno = callers_errno;
}

/* A stand-in for dlopen would change where it searches, so a library is noted before it goes, or at the end. */
TRACED(int, dlclose, (void *library), (library), note_libraries())
__attribute__((destructor)) static void end(void) { note_libraries(); }

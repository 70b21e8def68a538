/* Calls that take a path. No file system is kept, so each can fail or succeed whatever came before. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptor.h"

static int may_fail_at(const char *path) {
  __cinch_note_assumption("any file may exist, hold anything, and change at any time");
  return may_fail_or(!length_of(path), ENOENT);
}

static int may_fail_at_both(const char *first, const char *second) {
  length_of(second);
  return may_fail_at(first);
}

int access(const char *path, int mode) { return -may_fail_at(path); }
int unlink(const char *path) { return -may_fail_at(path); }
int unlinkat(int directory, const char *path, int flags) { return -may_fail_at(path); }
int remove(const char *path) { return -may_fail_at(path); }
int rmdir(const char *path) { return -may_fail_at(path); }
int chdir(const char *path) { return -may_fail_at(path); }
int chroot(const char *path) { return -may_fail_at(path); }
int mkdir(const char *path, mode_t mode) { return -may_fail_at(path); }
int mkfifo(const char *path, mode_t mode) { return -may_fail_at(path); }
int chmod(const char *path, mode_t mode) { return -may_fail_at(path); }
int chown(const char *path, uid_t user, gid_t group) { return -may_fail_at(path); }
int lchown(const char *path, uid_t user, gid_t group) { return -may_fail_at(path); }
int truncate(const char *path, off_t size) { return -may_fail_at(path); }
int rename(const char *from, const char *to) { return -may_fail_at_both(from, to); }
int link(const char *from, const char *to) { return -may_fail_at_both(from, to); }
int symlink(const char *from, const char *to) { return -may_fail_at_both(from, to); }
int fchdir(int number) { return -may_fail_on(number, 0); }
int fchmod(int number, mode_t mode) { return -may_fail_on(number, 0); }
int fchown(int number, uid_t user, gid_t group) { return -may_fail_on(number, 0); }

mode_t umask(mode_t mask) {
  static mode_t current;
  static _Bool is_set;
  mode_t old = is_set ? current : __cinch_any_int() & 0777;
  current = mask & 0777;
  is_set = 1;
  return old;
}

static int is_nanoseconds(long count) { return (unsigned long)count < 1000000000; }

#define STATUS(suffix)                                                                                 \
  static int describe##suffix(int fails, struct stat##suffix *status) {                                \
    if (fails) return -1;                                                                              \
    __cinch_havoc(status, sizeof *status);                                                             \
    __cinch_assume((status->st_size >= 0) & (status->st_blocks >= 0) & (status->st_blksize > 0) &      \
                   (status->st_mode <= 0xffff) & is_nanoseconds(status->st_atim.tv_nsec) &             \
                   is_nanoseconds(status->st_mtim.tv_nsec) & is_nanoseconds(status->st_ctim.tv_nsec)); \
    __cinch_note_integer("st_size", status->st_size, 1, 10);                                           \
    return 0;                                                                                          \
  }                                                                                                    \
  int stat##suffix(const char *path, struct stat##suffix *status) {                                    \
    return describe##suffix(may_fail_at(path), status);                                                \
  }                                                                                                    \
  int lstat##suffix(const char *path, struct stat##suffix *status) {                                   \
    return describe##suffix(may_fail_at(path), status);                                                \
  }                                                                                                    \
  int fstat##suffix(int number, struct stat##suffix *status) {                                         \
    return describe##suffix(may_fail_on(number, 0), status);                                           \
  }                                                                                                    \
  int fstatat##suffix(int directory, const char *path, struct stat##suffix *status, int flags) {       \
    length_of(path);                                                                                   \
    return describe##suffix(may_fail(), status);                                                       \
  }

STATUS()
STATUS(64)

/* An absolute path, in the buffer or else in a new block, which just fits if `block_size` is zero. */
static char *give_path(char *buffer, size_t size, size_t block_size, const char *name) {
  size_t length = any_size_between(0, min_size(size, PATH_MAX) - 2);
  __cinch_note_bytes(name, "/", 1);
  const char *rest = any_text(name, length);
  if (!buffer) buffer = malloc(__cinch_select_size(block_size != 0, block_size, length + 2));
  if (fails_if(!buffer, ENOMEM)) return NULL;
  *buffer = '/';
  memcpy(buffer + 1, rest, length + 1);
  return buffer;
}

static char *working_directory(char *buffer, size_t size) {
  if (fails_if(buffer && !size, EINVAL) || may_fail_or(size == 1, ERANGE)) return NULL;
  return give_path(buffer, size ? size : PATH_MAX, size, "the working directory");
}

static char *resolve(const char *path, char *buffer) {
  if (fails_if(!path, EINVAL) || may_fail_at(path)) return NULL;
  return give_path(buffer, PATH_MAX, 0, "the result of realpath");
}

char *getcwd(char *buffer, size_t size) { return working_directory(buffer, size); }
char *__getcwd_chk(char *buffer, size_t size, size_t room) { return working_directory(buffer, size); }
char *realpath(const char *path, char *buffer) { return resolve(path, buffer); }
char *__realpath_chk(const char *path, char *buffer, size_t room) { return resolve(path, buffer); }

ssize_t readlink(const char *path, char *buffer, size_t size) {
  if (fails_if(!size, EINVAL) || may_fail_at(path)) return -1;
  size_t length = any_size_between(1, min_size(size, PATH_MAX - 1));
  memcpy(buffer, any_text("the target of a link", length), length);
  return length;
}

/* Replaces the six X that end a template. */
static int fill_template(char *template) {
  size_t length = length_of(template);
  if (fails_if(length < 6 || !is_same_text(template + length - 6, "XXXXXX"), EINVAL)) return 0;
  for (size_t at = length - 6; at < length; at++) {
    unsigned char character = __cinch_choose_byte();
    template[at] = __cinch_select_int(IS_ALNUM(character), character, 'a');
  }
  return 1;
}

int mkstemp(char *template) { return fill_template(template) ? __cinch_open(template, O_RDWR) : -1; }
int mkstemp64(char *template) { return fill_template(template) ? __cinch_open(template, O_RDWR) : -1; }
char *mkdtemp(char *template) { return fill_template(template) && !may_fail() ? template : NULL; }

struct __dirstream {
  int number;
  /* The next call may overwrite it. */
  union {
    struct dirent entry;
    struct dirent64 entry64;
  };
};

DIR *opendir(const char *path) {
  int number = __cinch_open(path, O_RDONLY);
  if (number < 0) return NULL;
  DIR *directory = __cinch_create(sizeof *directory, "DIR");
  directory->number = number;
  return directory;
}

int closedir(DIR *directory) {
  int result = __cinch_close(directory->number);
  __cinch_destroy(directory);
  return result;
}

int dirfd(DIR *directory) { return directory->number; }
void rewinddir(DIR *directory) { __cinch_output(directory->number); }

static int next_entry(DIR *directory, void *entry, size_t name_offset) {
  if (may_fail_on(directory->number, 0) | __cinch_choose_bool()) return 0;
  size_t length = any_size_between(1, NAME_MAX);
  __cinch_havoc(entry, name_offset);
  memcpy((char *)entry + name_offset, any_text("names in a directory", length), length + 1);
  __cinch_note_bytes("names in a directory", "\n", 1);
  return 1;
}

struct dirent *readdir(DIR *directory) {
  return next_entry(directory, &directory->entry, offsetof(struct dirent, d_name)) ? &directory->entry : NULL;
}

struct dirent64 *readdir64(DIR *directory) {
  return next_entry(directory, &directory->entry64, offsetof(struct dirent64, d_name)) ? &directory->entry64 : NULL;
}

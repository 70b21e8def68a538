/* Opening, closing and positioning streams. */
#define _GNU_SOURCE
#include <bits/types/__fpos64_t.h>
#include <bits/types/__fpos_t.h>
#include <fcntl.h>
#include <limits.h>

#include "stream.h"

static struct stream standard_input = {.file._fileno = 0, .is_standard = 1, .cannot_write = 1};
static struct stream standard_output = {.file._fileno = 1, .is_standard = 1, .cannot_read = 1};
static struct stream standard_error = {.file._fileno = 2, .is_standard = 1, .cannot_read = 1};

FILE *stdin = &standard_input.file, *stdout = &standard_output.file, *stderr = &standard_error.file;

/* The flags for `open`, or -1. */
static int parse_mode(const char *mode) {
  int updates = count_before(mode, length_of(mode), '+') < length_of(mode);
  switch (*mode) {
  case 'r': return updates ? O_RDWR : O_RDONLY;
  case 'w': return updates ? O_RDWR : O_WRONLY;
  case 'a': return (updates ? O_RDWR : O_WRONLY) | O_APPEND;
  default: errno = EINVAL; return -1;
  }
}

static FILE *attach(struct stream *stream, int number, int flags, int starts_at_zero) {
  memset(stream, 0, sizeof *stream);
  stream->file._fileno = number;
  stream->cannot_read = (flags & O_ACCMODE) == O_WRONLY;
  stream->cannot_write = (flags & O_ACCMODE) == O_RDONLY;
  stream->appends = flags & O_APPEND;
  stream->is_position_known = starts_at_zero & !stream->appends;
  return &stream->file;
}

static FILE *new_stream(int number, int flags, int starts_at_zero) {
  return number < 0 ? NULL : attach(__cinch_create(sizeof(struct stream), "FILE"), number, flags, starts_at_zero);
}

static FILE *open_path(const char *path, const char *mode) {
  int flags = parse_mode(mode);
  return flags < 0 ? NULL : new_stream(__cinch_open(path, flags), flags, 1);
}

static FILE *open_temporary(void) { return new_stream(__cinch_open("from tmpfile", O_RDWR | O_TMPFILE), O_RDWR, 1); }

static void release(struct stream *stream) {
  if (stream->is_standard) stream->is_closed = 1;
  else __cinch_destroy(stream);
}

static FILE *reopen(const char *path, const char *mode, FILE *file) {
  struct stream *stream = stream_of(file);
  int flags = parse_mode(mode), number = file->_fileno, is_standard = stream->is_standard;
  int opened = flags < 0 ? -1 : __cinch_open(path ? path : "reopened", flags);
  if (opened < 0) {
    /* The stream is closed, but glibc keeps its memory, so that `fclose` is harmless. */
    descriptor_of(number)->traits = IS_CLOSED;
    stream->cannot_read = stream->cannot_write = 1;
    return NULL;
  }
  /* glibc keeps the number of the descriptor. */
  struct descriptor entry = *descriptor_of(opened);
  descriptor_of(opened)->traits = IS_CLOSED;
  *descriptor_of(number) = entry;
  attach(stream, number, flags, 1);
  stream->is_standard = is_standard;
  return file;
}

FILE *fdopen(int number, const char *mode) {
  int flags = parse_mode(mode), access = flags & O_ACCMODE;
  if (flags < 0 || may_fail_on(number, (access != O_WRONLY) * CANNOT_READ | (access != O_RDONLY) * CANNOT_WRITE))
    return NULL;
  return new_stream(number, flags, 0);
}

static int close_stream(FILE *file) {
  struct stream *stream = stream_of(file);
  int result = __cinch_close(file->_fileno);
  release(stream);
  return result;
}

int fclose(FILE *file) { return close_stream(file); }

FILE *popen(const char *command, const char *mode) {
  const char *name = joined_name("output of ", command);
  int flags = parse_mode(mode);
  if (flags < 0 || may_fail_or(flags > O_WRONLY, EINVAL)) return NULL;
  int traits = CANNOT_SEEK | (flags == O_RDONLY ? CANNOT_WRITE : CANNOT_READ);
  return new_stream(__cinch_add_descriptor(0, (struct descriptor){traits, .name = name}), flags, 0);
}

int pclose(FILE *file) { return unless_failed(close_stream(file), __cinch_any_int() & 0xffff); }

/* There is no buffer, so any earlier output may be what fails. */
static int flush(FILE *file) {
  if (!file) return -may_fail();
  struct stream *stream = stream_of(file);
  if (stream->cannot_write) return 0;
  if (!__cinch_reads_error_state()) {
    int fails = __cinch_choose_bool();
    __cinch_note_failure(fails, any_error());
    return -fails;
  }
  int fails = may_fail();
  file->_flags |= fails * _IO_ERR_SEEN;
  return -fails;
}

static void clear_indicators(FILE *file) { stream_of(file)->file._flags &= ~(_IO_EOF_SEEN | _IO_ERR_SEEN); }

#define WITH_LOCKING(suffix)                                                                     \
  int fflush##suffix(FILE *file) { return flush(file); }                                         \
  int feof##suffix(FILE *file) { return is_at_end(stream_of(file)); }                            \
  int ferror##suffix(FILE *file) { return (stream_of(file)->file._flags & _IO_ERR_SEEN) != 0; }  \
  int fileno##suffix(FILE *file) { return stream_of(file)->file._fileno; }                       \
  void clearerr##suffix(FILE *file) { clear_indicators(file); }

WITH_LOCKING()
WITH_LOCKING(_unlocked)

void flockfile(FILE *file) {
  void *lock = stream_of(file);
  if (__cinch_count_holds(lock, 0)) __cinch_lock_again(lock);
  else __cinch_lock(lock, 0);
}

void funlockfile(FILE *file) { __cinch_unlock(stream_of(file)); }

/* The contents of a buffer that a stream uses are indeterminate (C17 7.21.5.6). */
static int set_buffer(FILE *file, char *buffer, size_t size) {
  stream_of(file);
  if (!buffer) return 0;
  __cinch_note_assumption("a buffer given to a stream outlives it");
  __cinch_havoc(buffer, size);
  /* This keeps a block reachable. */
  file->_IO_buf_base = buffer;
  return 0;
}

enum { UNBUFFERED = 2, DEFAULT_BUFFER_SIZE = 8192 };

int setvbuf(FILE *file, char *buffer, int mode, size_t size) {
  return (unsigned)mode > UNBUFFERED ? EOF : set_buffer(file, mode == UNBUFFERED ? NULL : buffer, size);
}

void setbuf(FILE *file, char *buffer) { set_buffer(file, buffer, DEFAULT_BUFFER_SIZE); }
void setbuffer(FILE *file, char *buffer, size_t size) { set_buffer(file, buffer, size); }
void setlinebuf(FILE *file) { stream_of(file); }

static int cannot_position(const struct stream *stream, int is_invalid) {
  int is_pipe = has_trait(stream->file._fileno, CANNOT_SEEK);
  return may_fail_or(is_pipe | is_invalid, __cinch_select_int(is_pipe, ESPIPE, EINVAL));
}

static int seek(FILE *file, long long offset, int origin) {
  struct stream *stream = stream_of(file);
  __cinch_output(offset, origin);
  int is_known = (origin == SEEK_SET) | ((origin == SEEK_CUR) & stream->is_position_known);
  unsigned long long position = __cinch_select_u64(origin == SEEK_CUR, stream->position, 0) + offset;
  int fails = cannot_position(stream, ((unsigned)origin > SEEK_END) | (is_known & (position > LLONG_MAX)));
  if (stream->displaced_count && !fails) stream->displaced_count = 0;
  stream->position = __cinch_select_u64(fails, stream->position, position);
  stream->is_position_known = __cinch_select_int(fails, stream->is_position_known, is_known);
  stream->next.is_drawn &= fails;
  file->_flags &= ~(!fails * _IO_EOF_SEEN);
  return -fails;
}

static long long tell(FILE *file, unsigned long long most) {
  struct stream *stream = stream_of(file);
  __cinch_inexact_if(stream->is_position_inexact, "the length of a floating number that scanf read");
  stream->position =
      __cinch_select_u64(stream->is_position_known, stream->position, __cinch_choose_long_long() & LLONG_MAX);
  stream->is_position_known = 1;
  return unless_failed(cannot_position(stream, 0) | fails_if(stream->position > most, EOVERFLOW), stream->position);
}

int fseek(FILE *file, long offset, int origin) { return seek(file, offset, origin); }
long ftell(FILE *file) { return tell(file, LONG_MAX); }

void rewind(FILE *file) {
  seek(file, 0, SEEK_SET);
  clear_indicators(file);
}

#define WITH_OFFSETS(suffix, most)                                                                              \
  FILE *fopen##suffix(const char *path, const char *mode) { return open_path(path, mode); }                     \
  FILE *freopen##suffix(const char *path, const char *mode, FILE *file) { return reopen(path, mode, file); }    \
  FILE *tmpfile##suffix(void) { return open_temporary(); }                                                      \
  int fseeko##suffix(FILE *file, __off##suffix##_t offset, int origin) { return seek(file, offset, origin); }   \
  __off##suffix##_t ftello##suffix(FILE *file) { return tell(file, most); }                                     \
  int fsetpos##suffix(FILE *file, const __fpos##suffix##_t *mark) { return seek(file, mark->__pos, SEEK_SET); } \
  int fgetpos##suffix(FILE *file, __fpos##suffix##_t *mark) {                                                   \
    *mark = (__fpos##suffix##_t){tell(file, most)};                                                             \
    return -(mark->__pos < 0);                                                                                  \
  }

WITH_OFFSETS(, LONG_MAX)
WITH_OFFSETS(64, LLONG_MAX)

//# __cinch_
_Bool __cinch_any_u1(void);
signed char __cinch_any_i8(void);
unsigned char __cinch_any_u8(void);
short __cinch_any_i16(void);
unsigned short __cinch_any_u16(void);
int __cinch_any_i32(void);
unsigned __cinch_any_u32(void);
long long __cinch_any_i64(void);
unsigned long long __cinch_any_u64(void);
float __cinch_any_f32(void);
double __cinch_any_f64(void);
void *__cinch_create(size_t size, const char *name);
void __cinch_havoc(void *start, size_t length);
void __cinch_require_readable(const void *start, size_t length);
void __cinch_output();
//# client_unwritten
static void *client_unwritten(size_t size) {
  void *block = malloc(size);
  cinch_assume(block);
  return block;
}
//# client_zeros
static void *client_zeros(size_t size) {
  void *block = calloc(1, size);
  cinch_assume(block);
  return block;
}
//# client_lasting
static void *client_lasting(size_t size) {
  void *object = __cinch_create(size, "a buffer that the library keeps");
  __cinch_havoc(object, size);
  return object;
}

static char *client_lasting_string(void) {
  size_t length = cinch_any_range(0, (1 << 30) - 1);
  char *string = client_lasting(length + 1);
  string[length] = 0;
  return string;
}
//# client_keep client_block client_free
/* What the client still points to has not leaked. */
static void *client_kept[256];
static int client_count;

static void *client_keep(const void *pointer) {
  if (client_count == 256) exit(0);
  return client_kept[client_count++] = (void *)pointer;
}
//# client_block
/* It ends after exactly `size` bytes: the given ones, and then zeros. */
static void *client_block(size_t size, const char *bytes, size_t count) {
  char *block = client_keep(calloc(1, size ? size : 1));
  if (!block) exit(0);
  memcpy(block, bytes, count < size ? count : size);
  return size ? block : block + 1;
}
//# client_plain
static void *client_plain(void *block, size_t size, int fill) { return fill ? memset(block, fill - 1, size) : block; }
//# client_is_written
static int client_is_written(const void *block, size_t size) {
  while (size > 0 && ((const char *)block)[size - 1] == 0) size--;
  return size > 0;
}
//# client_free
static void client_free(void *block) {
  for (int i = 0; i < client_count; i++)
    if (client_kept[i] == block) client_kept[i] = NULL;
  free(block);
}
//# client_write
static void client_write(const char *path, const char *bytes, size_t count) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, count, file) < count || fclose(file)) exit(0);
}
//# client_answer
static int client_answer;

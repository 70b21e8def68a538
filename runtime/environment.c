/* Environment variables. Each is unset or any string, drawn when it is first asked for and the same from then on. */
#include "descriptor.h"

/* Linux passes no longer string to a new program. */
enum { LONGEST_VALUE = 32 * 4096 };

struct variable {
  struct variable *next;
  const char *name;
  size_t name_length;
  /* Null if it is unset. */
  char *value;
};

/* Nothing defines these, and they have no size, so to look into them ends the path as `unknown`. */
extern char *__cinch_environment_block[], __cinch_program_name[];

char **environ = __cinch_environment_block, **__environ = __cinch_environment_block;
char *program_invocation_name = __cinch_program_name, *program_invocation_short_name = __cinch_program_name;
char *__progname = __cinch_program_name;

static struct variable *variables;
static _Bool was_cleared;

static struct variable *find(const char *name, size_t length) {
  if (environ != __cinch_environment_block) __cinch_unsupported("an environment that the program replaced");
  struct variable *variable = variables;
  for (; variable; variable = variable->next)
    if (variable->name_length == length && __cinch_common_span(variable->name, name, length, 1, 0, 0) == length) break;
  return variable;
}

static char *assign(const char *name, size_t length, char *value) {
  struct variable *variable = find(name, length);
  if (!variable) {
    variable = __cinch_create(sizeof *variable, "an environment variable");
    *variable = (struct variable){variables, joined_name("", name), length};
    variables = variable;
  }
  return variable->value = value;
}

static char *look_up(const char *name) {
  size_t length = length_of(name);
  struct variable *variable = find(name, length);
  if (variable) return variable->value;
  if (was_cleared || !length) return NULL;
  const char *shown = joined_name("$", name);
  if (__cinch_choose_bool()) {
    __cinch_note_bytes("unset variables", shown, length + 1);
    return assign(name, length, NULL);
  }
  return assign(name, length, any_text(shown, any_size_between(0, LONGEST_VALUE)));
}

char *getenv(const char *name) { return look_up(name); }
char *secure_getenv(const char *name) { return look_up(name); }

static int is_invalid(const char *name) {
  return fails_if(!name || !*name || name[count_strangers(name, "=")], EINVAL);
}

int setenv(const char *name, const char *value, int overwrites) {
  if (is_invalid(name)) return -1;
  if (overwrites || !look_up(name)) assign(name, length_of(name), joined_name("", value));
  return 0;
}

int unsetenv(const char *name) {
  if (is_invalid(name)) return -1;
  assign(name, length_of(name), NULL);
  return 0;
}

/* The string itself becomes part of the environment. */
int putenv(char *text) {
  size_t length = count_strangers(text, "=");
  assign(text, length, text[length] ? text + length + 1 : NULL);
  return 0;
}

int clearenv(void) {
  variables = NULL;
  was_cleared = 1;
  return 0;
}

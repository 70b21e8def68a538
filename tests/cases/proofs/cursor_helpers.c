// flags: --entry strip
// expect: safe
// expect: unsafe invalid-deref | -DTWIN
// Two cursors walk one string, and a helper moves them through pointers. (cJSON_Minify)
#include "twins.h"
static void skip_line(char **in) {
    for (*in += 2; **in; ++*in) // fails: TWIN
        if (**in == '\n') { ++*in; return; }
}
static void copy_quoted(char **in, char **out) {
    *(*out)++ = *(*in)++;
    while (**in) {
        char c = *(*out)++ = *(*in)++;
        if (c == '"') return;
        if (c == '\\' && **in == '"') *(*out)++ = *(*in)++;
    }
}
void strip(char *text) {
    char *out = text;
    while (*text) {
        if (text[0] == '/' && OR(text[1] == '/', 1)) skip_line(&text);
        else if (*text == '"') copy_quoted(&text, &out);
        else if (*text == ' ') text++;
        else *out++ = *text++;
    }
    *out = 0;
}

#include <getopt.h>
#include <stdlib.h>

#include "differential.h"

enum { MOST = 7 };
static int flag;

static const struct option options[] = {
  {"all", no_argument, NULL, 'a'},         {"also", no_argument, NULL, 'a'}, {"file", required_argument, NULL, 'f'},
  {"fill", optional_argument, NULL, 1000}, {"fi", no_argument, &flag, 7},    {0},
};

static void parse(int variant) {
  static char *const words[] = {"-a",   "-ab",    "-b",     "-bx",    "-c",       "-cx",  "-z",    "-:",  "-",
                                "--",   "one",    "two",    "three",  "--al",     "-al",  "--all", "-fi", "--all=1",
                                "--fi", "--fil",  "--file", "--fill", "--fill=2", "--no", "-W",    "-Wall", "file=3"};
  static const char *const letters[] = {"ab:c::", ":ab:c::", "+ab:", "-ab:", "-:b:f", "aW;"};
  char *arguments[MOST + 1] = {"program"};
  int count = 1 + below(MOST), index = -1, option;
  for (int i = 1; i < count; i++) arguments[i] = PICK(words);
  const char *accepted = PICK(letters);
  optind = opterr = flag = 0;
  do {
    option = variant == 0 ? getopt(count, arguments, accepted)
                          : (variant == 1 ? getopt_long : getopt_long_only)(count, arguments, accepted, options, &index);
    fold(option), fold(optind), fold(optopt), fold_text(optarg), fold(index), fold(flag);
  } while (option != -1);
  for (int i = 0; i < count; i++) fold_text(arguments[i]);
}

static void parse_suboptions(void) {
  static char *const names[] = {"a", "ab", "b", NULL};
  char text[9] = "", *value = NULL;
  for (unsigned i = below(sizeof text); i--;) text[i] = "aab,="[below(5)];
  for (char *rest = text; *rest;) fold(getsubopt(&rest, names, &value)), fold_text(value), fold_offset(rest, text);
}

int main(void) {
  for (int round = 0; round < 500; round++) parse_suboptions();
  CHECK("getsubopt", checksum);
  for (int variant = 0; variant < 3; variant++) {
    for (int round = 0; round < 800; round++) parse(variant);
    CHECK("getopt", checksum);
  }
}

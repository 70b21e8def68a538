/* `getaddrinfo`. Any name may fail to resolve, or resolve to any addresses. */
#include <netdb.h>
#include <netinet/in.h>

#include "failure.h"
#include "text.h"

void free(void *);

enum { MOST_ADDRESSES = 3, LONGEST_MESSAGE = 48 };

/* One block, as in glibc, so that a list that is never freed is a leak. */
struct answer {
  struct addrinfo entry;
  struct sockaddr_in6 address;
};

static struct addrinfo *any_answer(const struct addrinfo *hints, struct addrinfo *next) {
  struct answer *answer = malloc(sizeof *answer);
  /* A lookup that runs out of memory is one of those that fail. */
  __cinch_assume(answer != NULL);
  int family = hints->ai_family ? hints->ai_family : __cinch_select_int(__cinch_choose_bool(), AF_INET6, AF_INET);
  int type = hints->ai_socktype ? hints->ai_socktype : (int)any_size_between(SOCK_STREAM, SOCK_RAW);
  int usual_protocol = (type == SOCK_STREAM) * IPPROTO_TCP | (type == SOCK_DGRAM) * IPPROTO_UDP;
  size_t size = __cinch_select_size(family == AF_INET, sizeof(struct sockaddr_in), sizeof(struct sockaddr_in6));
  __cinch_havoc(&answer->address, sizeof answer->address);
  answer->address.sin6_family = family;
  answer->entry = (struct addrinfo){.ai_flags = hints->ai_flags,
                                    .ai_family = family,
                                    .ai_socktype = type,
                                    .ai_protocol = hints->ai_protocol ? hints->ai_protocol : usual_protocol,
                                    .ai_addrlen = size,
                                    .ai_addr = (struct sockaddr *)&answer->address,
                                    .ai_next = next};
  return &answer->entry;
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **result) {
  static const struct addrinfo no_hints;
  if (!hints) hints = &no_hints;
  if (host) length_of(host);
  if (service) length_of(service);
  if (!host && !service) return EAI_NONAME;
  if (hints->ai_family != AF_UNSPEC && hints->ai_family != AF_INET && hints->ai_family != AF_INET6) return EAI_FAMILY;
  if (hints->ai_flags & AI_CANONNAME) __cinch_unsupported("AI_CANONNAME");
  if (may_fail()) return -(int)any_size_between(-EAI_BADFLAGS, -EAI_SYSTEM);
  struct addrinfo *list = any_answer(hints, NULL);
  for (int count = 1; __cinch_choose_bool(); count++) {
    if (count == MOST_ADDRESSES) __cinch_covered_up_to("the list from getaddrinfo", MOST_ADDRESSES);
    list = any_answer(hints, list);
  }
  *result = list;
  return 0;
}

void freeaddrinfo(struct addrinfo *list) {
  while (list) {
    struct addrinfo *next = list->ai_next;
    free(list);
    list = next;
  }
}

const char *gai_strerror(int code) {
  __cinch_output(code);
  return any_text("the result of gai_strerror", any_size_between(1, LONGEST_MESSAGE));
}

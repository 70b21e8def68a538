// expect: unknown input-length
// expect: unsafe memory-leak | -DLEAK
// expect: unsafe invalid-deref | -DONLY_IPV4
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
int main(void) {
  struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *list;
  if (getaddrinfo("localhost", "80", &hints, &list)) return 1;
#if ONLY_IPV4
  struct sockaddr_in address;
#else
  struct sockaddr_storage address;
#endif
  memcpy(&address, list->ai_addr, list->ai_addrlen); // fails: ONLY_IPV4
#ifndef LEAK
  freeaddrinfo(list);
#endif
  list = NULL; // fails: LEAK
}

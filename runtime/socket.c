/* Sockets. Any peer may connect, and send anything. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "descriptor.h"

static int add_socket(int family, int traits) {
  return __cinch_add_descriptor(0, (struct descriptor){CANNOT_SEEK | traits, family, "socket"});
}

int socket(int family, int type, int protocol) {
  __cinch_output(family, type, protocol);
  return may_fail() ? -1 : add_socket(family, 0);
}

int socketpair(int family, int type, int protocol, int ends[2]) {
  if (may_fail()) return -1;
  ends[0] = add_socket(family, IS_PRIVATE);
  ends[1] = add_socket(family, IS_PRIVATE);
  return 0;
}

/* Addresses and options have padding, so they need not be written throughout. */
static int may_fail_with(int number, const void *bytes, size_t size) {
  __cinch_require_readable(bytes, size);
  return may_fail_on(number, 0);
}

int bind(int number, const struct sockaddr *address, socklen_t size) { return -may_fail_with(number, address, size); }
int connect(int number, const struct sockaddr *address, socklen_t size) {
  return -may_fail_with(number, address, size);
}
int listen(int number, int backlog) { return -may_fail_on(number, 0); }
int shutdown(int number, int how) { return -may_fail_on(number, 0); }

int setsockopt(int number, int level, int option, const void *value, socklen_t size) {
  return -may_fail_with(number, value, size);
}

int getsockopt(int number, int level, int option, void *value, socklen_t *size) {
  if (may_fail_on(number, 0)) return -1;
  /* Most options are an `int`, and none that takes so much room is shorter. */
  if (*size > sizeof(int)) *size = any_size_between(sizeof(int), *size);
  __cinch_havoc(value, *size);
  return 0;
}

static size_t address_size(int family) {
  if (family == AF_INET) return sizeof(struct sockaddr_in);
  if (family == AF_INET6) return sizeof(struct sockaddr_in6);
  return any_size_between(sizeof(sa_family_t),
                          family == AF_UNIX ? sizeof(struct sockaddr_un) : sizeof(struct sockaddr_storage));
}

/* The address is cut to the room given, and its whole size is reported. */
static void give_address(int number, struct sockaddr *address, socklen_t *size) {
  if (!address) return;
  struct sockaddr_storage any;
  __cinch_havoc(&any, sizeof any);
  int family = descriptor_of(number)->family;
  if (family) any.ss_family = family;
  size_t whole_size = address_size(family);
  memcpy(address, &any, min_size(*size, whole_size));
  *size = whole_size;
}

static int name_of(int number, struct sockaddr *address, socklen_t *size) {
  if (may_fail_on(number, 0)) return -1;
  give_address(number, address, size);
  return 0;
}

int getsockname(int number, struct sockaddr *address, socklen_t *size) { return name_of(number, address, size); }
int getpeername(int number, struct sockaddr *address, socklen_t *size) { return name_of(number, address, size); }

int accept(int number, struct sockaddr *address, socklen_t *size) {
  return name_of(number, address, size) ? -1 : add_socket(descriptor_of(number)->family, 0);
}

int accept4(int number, struct sockaddr *address, socklen_t *size, int flags) {
  return name_of(number, address, size) ? -1 : add_socket(descriptor_of(number)->family, 0);
}

static ssize_t receive(int number, void *buffer, size_t size, int flags) {
  if (flags & MSG_TRUNC) __cinch_unsupported("MSG_TRUNC");
  __cinch_inexact_if(flags & MSG_PEEK, "MSG_PEEK");
  return __cinch_read(number, buffer, size);
}

ssize_t recv(int number, void *buffer, size_t size, int flags) { return receive(number, buffer, size, flags); }

ssize_t __recv_chk(int number, void *buffer, size_t size, size_t room, int flags) {
  if (size > room) __cinch_require_writable(buffer, size);
  return receive(number, buffer, size, flags);
}

ssize_t recvfrom(int number, void *buffer, size_t size, int flags, struct sockaddr *address, socklen_t *address_size) {
  ssize_t length = receive(number, buffer, size, flags);
  if (length >= 0) give_address(number, address, address_size);
  return length;
}

ssize_t send(int number, const void *bytes, size_t size, int flags) { return __cinch_write(number, bytes, size); }

ssize_t sendto(int number, const void *bytes, size_t size, int flags, const struct sockaddr *address,
               socklen_t address_size) {
  if (address) __cinch_require_readable(address, address_size);
  return __cinch_write(number, bytes, size);
}

// expect: safe
// expect: unsafe invalid-deref | -DTRUSTS_LENGTH
// expect: unsafe uninitialized | -DNO_ADDRESS_SIZE
// repeat: ILP32
#include <arpa/inet.h>
#include <assert.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>
int main(void) {
  struct sockaddr_in address = {AF_INET, 80, {inet_addr("127.0.0.1")}}, peer;
  socklen_t size;
#ifndef NO_ADDRESS_SIZE
  size = sizeof peer;
#endif
  int server = socket(AF_INET, SOCK_STREAM, 0);
  if (server < 0 || bind(server, (struct sockaddr *)&address, sizeof address) || listen(server, 1)) return 1;
  int client = accept(server, (struct sockaddr *)&peer, &size); // fails: NO_ADDRESS_SIZE
  if (client < 0) return 1;
  assert(size == sizeof peer && peer.sin_family == AF_INET);
  struct pollfd request = {client, POLLIN};
  if (poll(&request, 1, -1) < 0) return 1;
  assert(request.revents && !(request.revents & POLLOUT));
  unsigned char packet[64], payload[63];
  ssize_t length = recv(client, packet, sizeof packet, 0);
  if (length < 1) return 1;
#ifndef TRUSTS_LENGTH
  if (packet[0] >= length) return 1;
#endif
  memcpy(payload, packet + 1, packet[0]); // fails: TRUSTS_LENGTH
  close(client);
}

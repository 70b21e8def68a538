#include <arpa/inet.h>
#include <string.h>

#include "differential.h"

int main(void) {
  static const char *const parts[] = {"0",  "1",    "7",  "10",    "127",        "255", "256", "010",
                                      "08", "0x1f", "0x", "65536", "4294967296", "",    " ",   "a"};
  for (int round = 0; round < 1000; round++) {
    char text[80] = "", printed[INET_ADDRSTRLEN];
    for (unsigned count = below(2) ? 4 : 1 + below(5); count--;)
      strcat(strcat(text, parts[below(below(4) ? 6 : 16)]), count ? "." : below(8) ? "" : " x");
    struct in_addr address = {0};
    fold(inet_addr(text));
    fold(inet_pton(AF_INET, text, &address));
    fold(address.s_addr);
    fold(inet_aton(text, &address));
    fold_text(inet_ntoa(address));
    fold_text(inet_ntop(AF_INET, &address, printed, 6 + below(11)));
  }
  CHECK("IPv4", checksum);
}

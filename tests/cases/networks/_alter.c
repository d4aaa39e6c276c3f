/* A preloaded network that alters one bit: ALTER="N OFFSET MASK" flips the mask in that byte of the Nth send
 * that begins with a TLS record. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

ssize_t send(int socket, const void* data, size_t bytes, int flags) {
  static unsigned char altered[1 << 17];
  static long sends = 0;
  char* setting = getenv("ALTER");
  if (setting != NULL && bytes > 5 &&
      (memcmp(data, "\x16\x03", 2) == 0 || memcmp(data, "\x17\x03", 2) == 0) &&
      ++sends == strtol(setting, &setting, 0)) {
    const long offset = strtol(setting, &setting, 0);
    data = memcpy(altered, data, bytes);
    altered[offset] ^= (unsigned char)strtol(setting, NULL, 0);
  }
  return sendto(socket, data, bytes, flags, NULL, 0);
}

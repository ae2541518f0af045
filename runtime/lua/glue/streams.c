// snprintf mentions stderr, for a format that Lua never uses. These keep that from importing WASI.

#include <stdio.h>

size_t __stdio_write(FILE *f, const unsigned char *bytes, size_t size) {
  (void)f, (void)bytes;
  return size;
}

off_t __stdio_seek(FILE *f, off_t offset, int whence) {
  (void)f, (void)offset, (void)whence;
  return -1;
}

int __stdio_close(FILE *f) {
  (void)f;
  return 0;
}

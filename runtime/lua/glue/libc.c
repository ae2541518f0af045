// The few parts of the C library that take the place of wasi-libc's.

#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Lua copies and compares short strings all the time, and WebAssembly does not mind alignment.
typedef uint64_t __attribute__((aligned(1), may_alias)) Eight;
typedef uint32_t __attribute__((aligned(1), may_alias)) Four;

__attribute__((no_builtin)) void *memcpy(void *restrict target, const void *restrict source, size_t size) {
  char *to = target;
  const char *from = source;
  if (size >= 8) {
    size_t at = 0;
    for (; size - at > 32; at += 32) {
      for (size_t i = 0; i < 4; i++) ((Eight *)(to + at))[i] = ((const Eight *)(from + at))[i];
    }
#pragma clang loop unroll(disable)
    for (; size - at > 8; at += 8) *(Eight *)(to + at) = *(const Eight *)(from + at);
    *(Eight *)(to + size - 8) = *(const Eight *)(from + size - 8);
  } else if (size >= 4) {
    *(Four *)to = *(const Four *)from;
    *(Four *)(to + size - 4) = *(const Four *)(from + size - 4);
  } else if (size > 0) {
    to[0] = from[0], to[size / 2] = from[size / 2], to[size - 1] = from[size - 1];
  }
  return target;
}

__attribute__((no_builtin)) int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *a = left, *b = right;
  for (; size >= 4 && *(const Four *)a == *(const Four *)b; size -= 4) a += 4, b += 4;
  for (; size > 0 && *a == *b; size--) a++, b++;
  return size > 0 ? *a - *b : 0;
}

// snprintf mentions stderr, for a format that Lua never uses. These keep that from importing WASI.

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

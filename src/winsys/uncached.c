/* SPDX-License-Identifier: MIT */
#include "uncached.h"

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) || defined(__i386__)
#include <smmintrin.h>

#define LINE_BYTES 64u

/* A streaming load fetches the whole line, and the next three find it waiting. */
__attribute__((target("sse4.1"))) static void stream_lines(char *to, const char *from, size_t size)
{
    _mm_mfence();
    for (size_t done = 0; done < size; done += LINE_BYTES) {
        __m128i *source = (__m128i *)(from + done), *target = (__m128i *)(to + done);
        __m128i a = _mm_stream_load_si128(source), b = _mm_stream_load_si128(source + 1);
        __m128i c = _mm_stream_load_si128(source + 2), d = _mm_stream_load_si128(source + 3);
        _mm_storeu_si128(target, a);
        _mm_storeu_si128(target + 1, b);
        _mm_storeu_si128(target + 2, c);
        _mm_storeu_si128(target + 3, d);
    }
}

void copy_from_uncached(void *to, const void *from, size_t size)
{
    size_t done = 0, head = -(uintptr_t)from % LINE_BYTES;
    if (size >= head + LINE_BYTES && __builtin_cpu_supports("sse4.1")) {
        size_t lines = (size - head) / LINE_BYTES * LINE_BYTES;
        memcpy(to, from, head);
        stream_lines((char *)to + head, (const char *)from + head, lines);
        done = head + lines;
    }
    memcpy((char *)to + done, (const char *)from + done, size - done);
}
#else
void copy_from_uncached(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}
#endif

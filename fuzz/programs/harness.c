#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum Kind { INTEGER, REAL, POINTER };

static struct Block {
  char* data;
  size_t size, count;
  enum Kind kind;
} blocks[256];
static size_t blockCount;
static uint64_t state, hash;

static uint64_t nextRandom(void) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state >> 24;
}

static int64_t between(int64_t low, int64_t high) {
  return low + (int64_t)(nextRandom() % (uint64_t)(high - low + 1));
}

static char* allocate(size_t size, size_t count, enum Kind kind) {
  char* data = malloc(size * count);
  if (!data || blockCount == sizeof blocks / sizeof *blocks) abort();
  blocks[blockCount++] = (struct Block){data, size, count, kind};
  return data;
}

static void putReal(void* data, size_t size, size_t index, double value) {
  if (size == sizeof(float)) {
    ((float*)data)[index] = (float)value;
  } else {
    ((double*)data)[index] = value;
  }
}

void* integers(size_t size, size_t count, int64_t low, int64_t high) {
  char* data = allocate(size, count, INTEGER);
  for (size_t i = 0; i < count; i++) {
    const int64_t value = between(low, high);
    memcpy(data + i * size, &value, size);
  }
  return data;
}

void* wholeReals(size_t size, size_t count, int64_t low, int64_t high) {
  char* data = allocate(size, count, REAL);
  for (size_t i = 0; i < count; i++) putReal(data, size, i, (double)between(low, high));
  return data;
}

void* fractions(size_t size, size_t count) {
  char* data = allocate(size, count, REAL);
  for (size_t i = 0; i < count; i++) putReal(data, size, i, (double)between(-99, 99) / 77);
  return data;
}

void* rows(void* data, size_t stride, size_t count) {
  char** table = (char**)allocate(sizeof *table, count, POINTER);
  for (size_t i = 0; i < count; i++) table[i] = (char*)data + i * stride;
  return (void*)table;
}

void noteInteger(uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  hash ^= hash >> 29;
}

void noteReal(double value) {
  uint64_t bits = 1;
  if (!isnan(value)) memcpy(&bits, &value, sizeof bits);
  noteInteger(bits);
}

static void noteBlock(struct Block block) {
  for (size_t i = 0; i < block.count; i++) {
    if (block.kind == REAL) {
      noteReal(block.size == sizeof(float) ? ((float*)block.data)[i] : ((double*)block.data)[i]);
    } else if (block.kind == INTEGER) {
      uint64_t value = 0;
      memcpy(&value, block.data + i * block.size, block.size);
      noteInteger(value);
    }
  }
}

void report(const char* nest, int call) {
  for (size_t i = 0; i < blockCount; i++) {
    noteBlock(blocks[i]);
    free(blocks[i].data);
  }
  printf("%s %d %016" PRIx64 "\n", nest, call, hash);
  (void)fflush(stdout);
  // A call's inputs do not depend on the calls before it, so the shrinker may drop those.
  blockCount = 0;
  state = hash = 0;
}

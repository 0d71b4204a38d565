// A layer of 3 by 3 convolutions: a deep nest with short loops.
#include "harness.h"

__attribute__((noinline)) void kernel(int filters, int channels, int side,
                                      float out[filters][side][side],
                                      float in[channels][side + 2][side + 2],
                                      float weight[filters][channels][3][3]) {
#pragma omp autotune for HINTS
  for (int f = 0; f < filters; f++)
    for (int y = 0; y < side; y++)
      for (int x = 0; x < side; x++)
        for (int c = 0; c < channels; c++)
          for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
              out[f][y][x] += weight[f][c][dy][dx] * in[c][y + dy][x + dx];
}

int main(void) {
  const int filters = 64, channels = 32, side = 64;
  void* out = filled((size_t)filters * side * side, 1);
  void* in = filled((size_t)channels * (side + 2) * (side + 2), 2);
  void* weight = filled((size_t)filters * channels * 9, 3);
  kernel(filters, channels, side, out, in, weight);
  report(out, (size_t)filters * side * side);
  TIME(kernel(filters, channels, side, out, in, weight));
}

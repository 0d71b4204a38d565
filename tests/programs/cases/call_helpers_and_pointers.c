// Helpers with early returns, null tests, scratch arrays, and pointers that move and are read later.
// expect: every region optimised
#include <stdio.h>
#include <string.h>

enum { N = 45 };

typedef struct {
  int stride, pad, length;
  const int *bias;
} Layer;
typedef struct {
  int re, im;
} Pair;

static int clamp(int v, int low, int high) {
  if (v < low) return low;
  if (v > high) return high;
  return v;
}
static Pair times(Pair a, Pair b) {
  return (Pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
static void total(const int *values, int count, int *sum) {
  for (*sum = 0; count > 0; count--) *sum += *values++;
}

static void show(const char *tag, const int *values, int count) {
  long sum = 0;
  for (int i = 0; i < count; i++) sum += values[i] * (i % 101 + 1L);
  printf("%s %ld\n", tag, sum);
}

static void convolve(const Layer *l, const int *in, int *out, int n) {
#pragma loopwright
  for (int i = 0; i < n; i++) {
    int sum = l->bias ? l->bias[i] : 0;
    for (int k = 0; k < 3; k++) {
      int x = i * l->stride + k - l->pad;
      if (x >= 0 && x < l->length) sum += clamp(in[x], -3, 4);
    }
    out[i] = sum;
  }
}

static void windows(const int *in, int *out, int n) {
#pragma loopwright
  for (int i = 0; i < n; i++) {
    static const int taps[4] = {1, 3, 3, 1};
    int window[4];
    memcpy(window, in + i, sizeof window);
    for (int k = 0; k < 4; k++) window[k] *= taps[k];
    memset(&out[3 * i], 0, 3 * sizeof *out);
    total(window, 4, &out[3 * i + 1]);
  }
}

static void rotate(Pair *pairs, const Pair *end, Pair by) {
#pragma loopwright
  for (Pair *p = pairs; p != end; ++p) *p = times(*p, by);
}

static long spread(const int *in, int *out, int n) {
  const int *start = out;
  for (int pass = 0; pass < 2; pass++) {
#pragma loopwright
    for (int i = 0; i < n; i++)
      for (int j = 0; j < 3; j++) *out++ = in[i] + j + pass;
  }
  return out - start;
}

static void append(const int *in, int *out, int n) {
  for (int pass = 0; pass < 2; pass++) {
#pragma loopwright
    for (int i = 0; i < n; i++) *out++ = in[i] - pass;
  }
}

int main(int argc, char **argv) {
  static int in[2 * N + 4], out[6 * N];
  static Pair pairs[N];
  const int n = N - argc;
  (void)argv;
  for (int i = 0; i < 2 * N + 4; i++) in[i] = i * 7 % 13 - 6;
  for (int i = 0; i < N; i++) pairs[i] = (Pair){in[i], i};

  convolve(&(Layer){2, 1, 2 * n - 3, in + 3}, in, out, n), show("biased", out, n);
  convolve(&(Layer){1, 0, n, NULL}, in, out, n), show("plain", out, n);
  windows(in, out, n), show("windows", out, 3 * n);
  rotate(pairs + 2, pairs + n, (Pair){2, -1});
  for (int i = 0; i < N; i++) out[i] = pairs[i].re * 3 + pairs[i].im;
  show("pairs", out, N);
  printf("moved %ld\n", spread(in, out, n)), show("spread", out, 6 * N);
  append(in, out, n), show("appended", out, 6 * N);
  return 0;
}

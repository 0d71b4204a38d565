// The six kernels of the paper on hinted tuning, as plain serial loops.

#include <math.h>
#include <stdint.h>

void matmul(const float* restrict a, const float* restrict b, float* restrict c, int m, int n,
            int k) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) c[i * n + j] = 0;
    for (int p = 0; p < k; p++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * k + p] * b[p * n + j];
  }
}

void softmax(const float* restrict x, float* restrict y, int rows, int n) {
  for (int i = 0; i < rows; i++, x += n, y += n) {
    float peak = x[0], total = 0;
    for (int j = 1; j < n; j++) peak = x[j] > peak ? x[j] : peak;
    for (int j = 0; j < n; j++) total += y[j] = expf(x[j] - peak);
    for (int j = 0; j < n; j++) y[j] /= total;
  }
}

void conv2d(const float* restrict x, const float* restrict w, float* restrict y, int images,
            int channels, int height, int width) {
  for (int plane = 0; plane < images * channels; plane++, y += (long)height * width) {
    for (int i = 0; i < height * width; i++) y[i] = 0;
    for (int c = 0; c < channels; c++) {
      const float* from = x + (long)(plane / channels * channels + c) * height * width;
      for (int u = -1; u <= 1; u++)
        for (int v = -1; v <= 1; v++) {
          const float tap = w[(plane % channels * channels + c) * 9 + u * 3 + v + 4];
          for (int i = u < 0; i < height - (u > 0); i++)
            for (int j = v < 0; j < width - (v > 0); j++)
              y[i * width + j] += tap * from[(i + u) * width + j + v];
        }
    }
  }
}

void layernorm(const float* restrict x, const float* restrict gain, const float* restrict bias,
               float* restrict y, float* restrict means, float* restrict scales, int rows, int n) {
  for (int i = 0; i < rows; i++, x += n, y += n) {
    float total = 0, squares = 0;
    for (int j = 0; j < n; j++) total += x[j];
    const float mean = means[i] = total / (float)n;
    for (int j = 0; j < n; j++) squares += (x[j] - mean) * (x[j] - mean);
    const float scale = scales[i] = 1 / sqrtf(squares / (float)n + 1e-5F);
    for (int j = 0; j < n; j++) y[j] = (x[j] - mean) * scale * gain[j] + bias[j];
  }
}

// Philox4x32-10, with the seed and the rate of tests/programs/triton/dropout.py.
void dropout(const float* restrict x, float* restrict y, int n) {
  for (int i = 0; i < n; i++) {
    uint32_t c0 = i, c1 = 0, c2 = 0, c3 = 0, k0 = 20240229, k1 = 0;
    for (int round = 0; round < 10; round++, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
      const uint64_t p0 = c0 * 0xD2511F53ULL, p2 = c2 * 0xCD9E8D57ULL;
      c0 = (uint32_t)(p2 >> 32) ^ c1 ^ k0;
      c2 = (uint32_t)(p0 >> 32) ^ c3 ^ k1;
      c1 = (uint32_t)p2;
      c3 = (uint32_t)p0;
    }
    const int32_t bits = (int32_t)c0 < 0 ? ~(int32_t)c0 : (int32_t)c0;
    y[i] = (float)bits * 4.6566127342e-10F > 0.25F ? x[i] / 0.75F : 0;
  }
}

void rope(const float* restrict x, const float* restrict cosines, const float* restrict sines,
          float* restrict y, int length, int batch, int heads, int dim) {
  const int half = dim / 2;
  for (int position = 0; position < length; position++, cosines += half, sines += half)
    for (int head = 0; head < batch * heads; head++, x += dim, y += dim)
      for (int d = 0; d < half; d++) {
        y[d] = x[d] * cosines[d] - x[half + d] * sines[d];
        y[half + d] = x[d] * sines[d] + x[half + d] * cosines[d];
      }
}

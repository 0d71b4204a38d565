// Deriche's smoothing: a recursive filter runs both ways along the rows, then along the columns.
// groups: polybench
// tolerance: 1e-3
#include "harness.h"

enum { M = SIZE(192, 720, 4096), N = SIZE(128, 480, 2160) };

static void kernel(int m, int n, float sharpness, float image[m][n], float ahead[m][n],
                   float behind[m][n], float smooth[m][n]) {
  const float e = expf(-sharpness), gain = (1 - e) * (1 - e) / (1 + 2 * sharpness * e - e * e);
  // The weights of the last two inputs in each direction, and of the last two outputs.
  const float f0 = gain, f1 = gain * e * (sharpness - 1);
  const float b1 = gain * e * (sharpness + 1), b2 = -gain * e * e;
  const float r1 = 2 * e, r2 = -e * e;
  float in1, in2, out1, out2;
#pragma scop
  for (int i = 0; i < m; i++) {
    in1 = out1 = out2 = 0;
    for (int j = 0; j < n; j++) {
      ahead[i][j] = f0 * image[i][j] + f1 * in1 + r1 * out1 + r2 * out2;
      in1 = image[i][j];
      out2 = out1;
      out1 = ahead[i][j];
    }
    in1 = in2 = out1 = out2 = 0;
    for (int j = n - 1; j >= 0; j--) {
      behind[i][j] = b1 * in1 + b2 * in2 + r1 * out1 + r2 * out2;
      in2 = in1;
      in1 = image[i][j];
      out2 = out1;
      out1 = behind[i][j];
    }
    for (int j = 0; j < n; j++) smooth[i][j] = ahead[i][j] + behind[i][j];
  }
  for (int j = 0; j < n; j++) {
    in1 = out1 = out2 = 0;
    for (int i = 0; i < m; i++) {
      ahead[i][j] = f0 * smooth[i][j] + f1 * in1 + r1 * out1 + r2 * out2;
      in1 = smooth[i][j];
      out2 = out1;
      out1 = ahead[i][j];
    }
    in1 = in2 = out1 = out2 = 0;
    for (int i = m - 1; i >= 0; i--) {
      behind[i][j] = b1 * in1 + b2 * in2 + r1 * out1 + r2 * out2;
      in2 = in1;
      in1 = smooth[i][j];
      out2 = out1;
      out1 = behind[i][j];
    }
  }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) smooth[i][j] = ahead[i][j] + behind[i][j];
#pragma endscop
}

int main(int argc, char** argv) {
  void *image = floats(INPUT, M, N), *smooth = floats(RESULT, M, N);
  void *ahead = floats(SCRATCH, M, N), *behind = floats(SCRATCH, M, N);
  while (anotherCall()) kernel(M, N, 0.5F, image, ahead, behind, smooth);
  return report(argc, argv);
}

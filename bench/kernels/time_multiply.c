// Times whichever file of spellings/ it is linked with.
#include "../../examples/example.h"

// The spellings differ only in what type their three pointers point to.
void multiply(int m, int n, int p, void* c, void* a, void* b);

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 1100), m = n + 13, p = n + 7;
  void *c = randomMatrix(m, n, 1), *a = randomMatrix(m, p, 2), *b = randomMatrix(p, n, 3);
  const double start = now();
  for (int repeat = 0; repeat < 3; repeat++) multiply(m, n, p, c, a, b);
  report(c, m, n, now() - start);
}

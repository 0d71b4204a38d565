// Linked with --wrap=anotherCall to a kernel whose vector instructions add to the counter below.
// The kernel is then called once, and the count of that call is printed.
#include <stdio.h>

long long vectorInstructions;

// NOLINTNEXTLINE(readability-identifier-naming): the linker chooses the name.
int __wrap_anotherCall(void) {
  static int calls;
  if (calls++ > 0) printf("vector_instructions %lld\n", vectorInstructions);
  vectorInstructions = 0;
  return calls == 1;
}

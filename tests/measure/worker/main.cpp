#include "measure/worker.h"

// What `loopwright replay-worker` is to the tool, this program is to the tests.
int main(int argc, char** argv) { return lw::workerMain({argv + 1, argv + argc}); }

"""The kernels of PolyBench and HYPERF, beside other compilers and OpenBLAS."""

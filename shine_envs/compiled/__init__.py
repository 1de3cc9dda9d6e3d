"""What the kernels of both packages are built from: decorators, SIMD lanes, random numbers."""

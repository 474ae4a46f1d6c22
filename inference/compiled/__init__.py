"""Vectors, random numbers and draws for the Numba kernels."""

"""Vectors, random numbers and draws for the Numba kernels.

Numba's own cache watches only a kernel's file, and two processes can race for its index. So
`compiled/machine_code.py` keeps a checksummed file for each set of types and each processor. It is
named after a digest of all the functions and constants that the kernel uses
(`compiled/fingerprint.py`). An edit therefore recompiles just the kernels that it reaches. A file
that cannot be read or written costs only a compilation.

The digest follows a kernel's globals, defaults and closures into other compiled functions, numbers,
arrays and the fields of named tuples. It misses only what an overload or an intrinsic outside
`compiled/` takes from another file. Pass such a value as an argument. It is taken once in a
process, so restart Python after an edit.
"""

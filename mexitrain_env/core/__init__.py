"""The rules, written once, as Numba kernels over plain arrays."""

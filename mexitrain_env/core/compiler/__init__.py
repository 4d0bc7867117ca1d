"""What `core.jit` does with a kernel. All that leans on Numba's internals is in this package."""

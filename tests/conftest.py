import os

# Tests run side by side, and small networks gain nothing from more threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

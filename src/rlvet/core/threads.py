"""Settings for the thread pools of numerical libraries."""

# When NumPy is imported, OpenBLAS's threads otherwise spin on every other core for 0.1 s.
IDLE_THREADS_SLEEP = {"OPENBLAS_THREAD_TIMEOUT": "18"}

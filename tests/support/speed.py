"""Settings that shorten the tests and change no check. Import this before any large library."""

import atexit
import gc
import os
import shutil
import sys
import tempfile

# Many containers turn bytecode off, and each process that a test starts then compiles JAX, pandas
# and SciPy from their source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# The compilers make millions of objects, and each full collection walks every library's too.
gc.set_threshold(100_000, 20, 20)
atexit.register(gc.freeze)  # or the last collections take many seconds

# The corpora are so small that XLA's compiling takes longer than its running.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")


def reuse_xla_programs():
    """Each fit traces new functions, which often come to a program that XLA has compiled before.

    The folder is this process's own, since JAX does not write its files atomically.
    """
    import jax

    folder = tempfile.mkdtemp(prefix="xla-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

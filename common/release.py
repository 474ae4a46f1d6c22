"""Telling releases apart, which their version number alone does not."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

_LAYERS = "common", "corpus", "models", "inference", "analysis", "evaluation", "reporting"


@cache
def release() -> str:
    """The version and a digest of the source, the same for a checkout and its wheel."""
    root = Path(__file__).parents[1]
    # In a checkout the layers lie beside the package's own folder, and in a wheel inside it.
    folders = {"": Path(str(files("topiczoo")))} | {layer: root / layer for layer in _LAYERS}
    sources = {
        (layer / source.relative_to(folder)).as_posix(): source
        for layer, folder in folders.items()
        for pattern in ("*.py", "*.toml")
        for source in folder.rglob(pattern)
    }
    digest = hashlib.blake2b(digest_size=6)
    for name, source in sorted(sources.items()):
        if not any(part.startswith(".") for part in name.split("/")):  # an editor's copies
            digest.update(f"{name}\0{source.read_text('utf-8')}\0".encode())
    return f"{version('topiczoo')}+{digest.hexdigest()}"


@cache
def versions() -> tuple[tuple[str, str], ...]:
    """Of Python, and of the libraries that have a say in a result."""
    libraries = "topiczoo", "numba", "numpy", "jax", "numpyro", "arviz", "nltk"
    return ("python", platform.python_version()), *((name, version(name)) for name in libraries)

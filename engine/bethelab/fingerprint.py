"""A digest of all the source code that a module's kernels can depend on.

numba compiles into a kernel the functions and constants that it uses from other files, but checks
only the kernel's own file for changes. After an upgrade its cache would keep the old code running.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^(?:from|import) (bethelab[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


@cache
def fingerprint(module: str) -> str:
    """A hash of a module's source, and of every engine module that it imports in turn."""
    reached, waiting = {module}, [module]
    while waiting:
        imported = _read(waiting.pop())[1] - reached
        reached |= imported
        waiting += imported
    return hashlib.sha256(b"".join(_read(name)[0] for name in sorted(reached))).hexdigest()[:12]


@cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    """A module's own digest, and the modules that it imports at its top level."""
    source = _path(module).read_bytes()
    imported = set()
    for match in _IMPORT.finditer(source):
        home = match[1].decode()
        imported.add(home)
        if _path(home).name == "__init__.py":  # What is taken from a package may be a module.
            members = (f"{home}.{name.decode()}" for name in re.findall(rb"\w+", match[2] or b""))
            imported.update(name for name in members if name[len(home) + 1 :] in _members(home))
    return hashlib.sha256(source).digest(), frozenset(imported)


@cache
def _members(package: str) -> frozenset[str]:
    return frozenset(path.stem for path in _path(package).parent.iterdir())


@cache
def _path(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

"""The file that a document belongs to."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """A file, and a `stamp` of the version that was read or written: None if there was none."""

    path: Path
    stamp: str | None

    @classmethod
    def now(cls, path: Path) -> "Origin":
        try:
            status = path.stat()
        except OSError:
            return cls(path.absolute(), None)
        return cls(path.resolve(), f"{status.st_mtime_ns} {status.st_size}")

    @property
    def is_outdated(self) -> bool:
        """Whether another version has taken this one's place."""
        return Origin.now(self.path).stamp not in (self.stamp, None)

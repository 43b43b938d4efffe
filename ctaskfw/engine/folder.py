"""The `--out` folder. A file is replaced whole, and only if it is still as we wrote it."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ctaskfw.contracts.errors import UsageError
from ctaskfw.engine.store import FILE, Store, open_store


class Folder:
    def __init__(self, path: Path, store: Store) -> None:
        self.path, self._store = path, store
        self._written: set[str] = set()

    def require_free(self, names: Iterable[str]) -> None:
        for name in names:
            if not self._is_free(name):
                raise _not_ours(self.path / name)

    def free_name(self, stem: str, suffix: str) -> str:
        """A name for a figure that is nobody else's."""
        names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in count(1))
        return next(name for name in names if name not in self._written and self._is_free(name))

    def write(self, name: str, parts: Iterable[bytes]) -> None:
        self.require_free([name])
        draft, hasher = self.path / f".{name}.ctaskfw-draft", hashlib.sha256()
        try:
            with draft.open("wb") as file:
                for part in parts:
                    file.write(part)
                    hasher.update(part)
                file.flush()
                os.fsync(file.fileno())
            # Noted first, so that the file is ours whenever the process is killed.
            self._store.add_file(name, hasher.hexdigest())
            draft.replace(self.path / name)
        except OSError as error:
            raise UsageError(
                f"Cannot write {self.path / name}: {error.strerror}. Finished work is kept; "
                "run again when that is mended."
            ) from error
        finally:
            draft.unlink(missing_ok=True)
        self._written.add(name)

    def remove_outdated(self) -> None:
        """Remove our files from an earlier command that this one did not write again."""
        for name in {name for name, _ in self._store.files()} - self._written:
            if name == Path(name).name and self._is_free(name):
                (self.path / name).unlink(missing_ok=True)

    def _is_free(self, name: str) -> bool:
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return not os.path.lexists(path)
        with path.open("rb") as file:
            return (name, hashlib.file_digest(file, "sha256").hexdigest()) in self._store.files()


def _not_ours(path: Path) -> UsageError:
    return UsageError(
        f"{path} was not written by ctaskfw, or has been changed since, so it will not be "
        "overwritten. Move it, or choose another folder."
    )


@contextmanager
def open_folder(
    out: str | Path | None, names: Iterable[str]
) -> Iterator[tuple[Store, Folder | None]]:
    """The store, and the folder if there is one. It fails now if `names` could not be written."""
    if out is None:
        with open_store(None) as store:
            yield store, None
        return
    path, names = Path(out).expanduser(), list(names)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"Cannot use {path} as a folder: {cause}.") from error
    if not os.access(path, os.W_OK):
        raise UsageError(f"Cannot write in the folder {path}.")
    for name in names:
        if os.path.lexists(path / name) and not (path / FILE).exists():
            raise _not_ours(path / name)
    with open_store(path) as store:
        folder = Folder(path, store)
        folder.require_free(names)
        yield store, folder

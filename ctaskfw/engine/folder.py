"""The `--out` folder. Files are replaced together, only if they are still as we wrote them, and
only after those of other results have been put away."""

import codecs
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from ctaskfw.contracts.errors import UsageError
from ctaskfw.engine import database
from ctaskfw.engine.store import Store, open_store

EARLIER = "earlier"


class Folder:
    """`write` makes drafts, which `replace_all` or `replace_some` puts in their places. `news`
    says what was put away."""

    def __init__(self, path: Path, store: Store, news: list[str]) -> None:
        self.path, self._store, self.news = path, store, news
        self._drafts: dict[str, str] = {}

    def require_free(self, names: Iterable[str]) -> None:
        for name in names:
            if not self._is_free(name):
                raise _not_ours(self.path / name)

    def free_name(self, stem: str, suffix: str) -> str:
        """A name for a figure that is nobody else's."""
        names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in count(1))
        return next(name for name in names if name not in self._drafts and self._is_free(name))

    def write(self, name: str, parts: Iterable[bytes]) -> None:
        self.require_free([name])
        self._drafts[name] = ""
        with _writing(self.path / name), self._draft(name).open("w+b") as file:
            plain = True
            for part in parts:
                file.write(part)
                plain = plain and part.isascii()
            if name.endswith(".csv") and not plain:  # Excel knows UTF-8 only by this mark.
                file.seek(0)
                text = file.read()
                file.seek(0)
                file.write(codecs.BOM_UTF8 + text)
            file.flush()
            os.fsync(file.fileno())
        self._drafts[name] = _digest(self._draft(name))

    def replace_all(self) -> None:
        """The drafts become the folder's files. Any of ours that differ are kept elsewhere."""
        known = self._store.files()
        present = (name for name in {name for name, _ in known} if self._is_file(name))
        ours = {
            name: digest for name in present if (name, digest := _digest(self.path / name)) in known
        }
        with _writing(self.path / EARLIER):
            if not ours.items() <= self._drafts.items():
                self.news.append(f"The files of earlier results are kept in {self._keep(ours)}.")
                for name in ours:
                    (self.path / name).unlink()
        self.replace_some()

    def replace_some(self) -> None:
        """The drafts take the places of the files with their names."""
        for name, digest in self._drafts.items():
            # Noted first, so that the file is ours whenever the process is killed.
            self._store.add_file(name, digest)
            with _writing(self.path / name):
                self._draft(name).replace(self.path / name)

    def discard_drafts(self) -> None:
        for name in self._drafts:
            self._draft(name).unlink(missing_ok=True)

    def _keep(self, files: dict[str, str]) -> Path:
        """The folder that has these files, made if there is none yet."""
        for kept in sorted(self.path.glob(f"{EARLIER}/*/")):
            if all((kept / n).is_file() and _digest(kept / n) == d for n, d in files.items()):
                return kept
        kept = _new_place(self.path)
        for name in files:
            shutil.copy2(self.path / name, kept / name)
        return kept

    def _draft(self, name: str) -> Path:
        return self.path / f".{name}.ctaskfw-draft"

    def _is_file(self, name: str) -> bool:
        path = self.path / name
        return name == path.name and path.is_file() and not path.is_symlink()

    def _is_free(self, name: str) -> bool:
        if not self._is_file(name):
            return not os.path.lexists(self.path / name)
        return (name, _digest(self.path / name)) in self._store.files()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _new_place(folder: Path) -> Path:
    places = (folder / EARLIER / str(number) for number in count(1))
    place = next(each for each in places if not os.path.lexists(each))
    place.mkdir(parents=True)
    return place


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Finished work is kept; "
            "run again when that is mended."
        ) from error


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
    path, names, news = Path(out).expanduser(), list(names), []
    _prepare(path, names)
    with ExitStack() as stack:
        try:
            store = stack.enter_context(open_store(path))
        except database.Damaged:
            with _writing(path / EARLIER):
                damaged = (path / database.FILE).rename(_new_place(path) / database.FILE)
            database.salvage(damaged, path / database.FILE)
            news.append(
                f"The store was damaged, and is kept as {damaged}. What is whole is reused."
            )
            store = stack.enter_context(open_store(path))
        folder = Folder(path, store, news)
        stack.callback(folder.discard_drafts)
        folder.require_free(names)
        yield store, folder


def _prepare(path: Path, names: list[str]) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"Cannot use {path} as a folder: {cause}.") from error
    if not os.access(path, os.W_OK):
        raise UsageError(f"Cannot write in the folder {path}.")
    for name in names:
        if os.path.lexists(path / name) and not (path / database.FILE).exists():
            raise _not_ours(path / name)

"""Which stored work still holds, and why the rest does not."""

import secrets
from collections.abc import Iterator, Mapping

from ctaskfw.contracts.errors import listing
from ctaskfw.engine.store import Store, Version
from ctaskfw.provenance.digests import digest
from ctaskfw.provenance.reads import Present, Reads, in_words, split

_NEW = "some of this work, with these parameters and this seed, is not in the store"
_IN_PROCESS = "with --jobs 0 nothing is reused, as this process may hold code older than its files"


class Reuse:
    """Without `allowed`, nothing is reused, now or later. `places` has those of plugin files."""

    def __init__(self, store: Store, places: Mapping[str, str], allowed: bool) -> None:
        self._store, self._present, self._allowed = store, Present(places), allowed
        self._had_work = not store.is_empty
        self._changes: dict[str, list[str]] = {}
        self._causes: dict[str, None] = {}
        self._new: list[str] = []
        self._states: dict[str, str] = {}
        self.libraries: set[str] = set()

    def version(self, name: str, given: Mapping[str, str]) -> Version:
        """The stored version of some work that still holds, or else a new one."""
        if not self._allowed:
            self._causes[_IN_PROCESS] = None
            return Version(_IN_PROCESS, secrets.token_hex(32), {})
        stored, causes = self._store.versions(name), []
        for version in stored:
            if damaged := self._store.drop_damaged(version.key):
                self._causes["a stored piece was damaged"] = None
            changes = list(self._changes_in(version, given))
            if not changes and (damaged or self._store.finished(version.key)):
                for each in self._store.read_by(version.key):
                    self._remember(self._store.reads(each))
                return version
            causes.append(changes)
        key = digest([name, dict(given), len(stored)])
        if causes:
            self._causes |= dict.fromkeys(causes[0])
        else:
            self._new.append(key)
        return Version(name, key, given)

    def _changes_in(self, version: Version, given: Mapping[str, str]) -> Iterator[str]:
        changed = False
        for each in self._store.read_by(version.key):
            if each not in self._changes:
                found = self._present.changes(self._store.reads(each))
                self._changes[each] = [in_words(*change) for change in found]
            changed = changed or bool(self._changes[each])
            yield from self._changes[each]
        if not changed:  # A file that changed is the plainer cause.
            things = {**version.given, **given}
            yield from (f"{x} changed" for x in things if version.given.get(x) != given.get(x))

    def conflict(self, reads: Reads) -> str | None:
        """What keeps a new piece from belonging with the others of this command, if anything."""
        new = {
            thing: state
            for thing, state in reads.states.items()
            if self._states.get(thing) != state
        }
        for thing in new.keys() & self._states.keys():
            return f"{in_words(*split(thing))} during the run, or differs between workers"
        code = {thing: state for thing, state in new.items() if thing.endswith(".py")}
        for _, name in self._present.changes(Reads(code, reads.places), missing_is_change=False):
            return (
                f"the worker has other code in {name}: it was edited during the run, or another "
                "version is installed there"
            )
        self._remember(reads)
        return None

    def _remember(self, reads: Reads) -> None:
        self._states |= reads.states
        self.libraries |= reads.libraries

    @property
    def news(self) -> list[str]:
        """One line on what was not reused, if there was work to reuse."""
        causes = list(self._causes)
        # What was skipped is never stored, and is no news.
        if any(map(self._store.finished, self._new)):
            causes.append(_NEW)
        if not causes or not self._had_work:
            return []
        return [f"Computed afresh: {listing(causes, 4, '; ')}."]

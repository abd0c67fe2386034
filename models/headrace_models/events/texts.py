"""The ids and texts of the tweets in the window, for the events that they may yet join."""

from collections.abc import Mapping

import msgspec

from headrace_models.model import Rows

Post = tuple[str | None, str]
"""A tweet's id and text."""

_PAGE = 64
_PREFIX = "texts/"


class Texts:
    """Posts by tweet number, in pages that are saved as they change."""

    def __init__(self) -> None:
        self._pages: dict[int, list[Post]] = {}
        self._changed: set[int] = set()
        self._stored: set[int] = set()
        self._first = 0

    def __getitem__(self, number: int) -> Post:
        page, place = divmod(number - 1, _PAGE)
        return self._pages[page][place]

    def extend(self, number: int, posts: list[Post]) -> None:
        """Add the posts of the tweets from `number` on."""
        done = 0
        while done < len(posts):
            page, place = divmod(number + done - 1, _PAGE)
            self._pages.setdefault(page, []).extend(posts[done : done + _PAGE - place])
            self._changed.add(page)
            done += _PAGE - place

    def erase(self, number: int) -> None:
        page, place = divmod(number - 1, _PAGE)
        if page in self._pages:
            self._pages[page][place] = (None, "")
            self._changed.add(page)

    def forget_up_to(self, number: int) -> None:
        for page in range(self._first, number // _PAGE):
            del self._pages[page]
            self._changed.discard(page)
        self._first = number // _PAGE

    def rows(self, everything: bool) -> Rows:
        pages = self._pages if everything else sorted(self._changed)
        rows: Rows = {f"{_PREFIX}{page}": msgspec.msgpack.encode(self._pages[page]) for page in pages}
        if not everything:
            rows |= {f"{_PREFIX}{page}": None for page in sorted(self._stored.difference(self._pages))}
        self._stored, self._changed = set(self._pages), set()
        return rows

    def restore(self, rows: Mapping[str, bytes], forgotten: int) -> None:
        for name, row in rows.items():
            if name.startswith(_PREFIX):
                self._pages[int(name.removeprefix(_PREFIX))] = msgspec.msgpack.decode(row, type=list[Post])
        self._stored, self._first = set(self._pages), forgotten // _PAGE

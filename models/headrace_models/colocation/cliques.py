"""What one instance adds to the counts, found in its neighbourhood alone.

An instance at the centre takes part in every pattern that has a clique through it. A neighbour owes it a
pattern if they share such a clique and no rival of the centre gives the neighbour another. Both hold just
after an arrival and just before a departure, so the two differ only in sign.

The search runs over sets of categories and stops at the first clique of each, so it never lists cliques.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace_models.batches import Floats, Ints
from headrace_models.colocation.counts import Scale, Table, flush, tally, with_category
from headrace_models.colocation.grid import NO_SITE, Grid, drop_site, find_site, new_site
from headrace_models.colocation.neighbourhood import (
    CENTRE,
    FIRST,
    Neighbourhood,
    drop_members,
    find_neighbours,
    groups_of,
    neighbourhood,
    next_member,
)
from headrace_models.jit import borrowing_inline, inner

ADD, REMOVE = FIRST + 1, FIRST - 1
CENSUS = np.dtype([("instances", np.int64), ("categories", np.int64)])
_RIVALS_TRIED = 4
_LEVEL = np.dtype([(name, np.int64) for name in ("group", "key", "position", "cursor")])


class Mine(NamedTuple):
    """All that follows from the set of instances."""

    grid: Grid
    table: Table
    floor: Scale
    population: Floats
    """The instances of each category."""
    marks: NDArray[np.int32]
    """Room for a note on each category; zero between uses."""
    census: NDArray[Any]
    """One record: how many instances there are, and how many categories have one."""


class Search(NamedTuple):
    """The stacks of a search for one member's patterns, with a level for each group chosen so far.

    In a set of groups, each is represented by its last member.
    """

    path: NDArray[np.record]
    """The group; the pattern's key and the member's position in it; the next candidate for a clique."""
    common: Ints
    """The common neighbours of the clique being built."""
    extensions: Ints
    """The later groups that extend the pattern through the centre."""
    wanted: Ints
    """One set: the groups for which a clique is being sought."""


@inner
def change_instance(mine: Mine, instance: Any, sign: int) -> int:
    """Add or remove an instance. Gives 0, or changes nothing and gives the rows that the table lacks."""
    grid, table, floor = mine.grid, mine.table, mine.floor
    site = find_site(grid, instance)
    if site == NO_SITE:
        site = new_site(grid, instance)
    changed, rows_before = grid.sites[site], table.usage[0].rows
    alone = changed.instances + min(sign, 0) == 0
    around, lacking = neighbourhood(grid, mine.marks, site, alone), 0
    if len(around.category) > 1:
        levels, words = table.counts.shape[1], around.near.shape[1]
        search = Search(
            np.empty(levels, _LEVEL),
            np.empty((levels, words), np.int64),
            np.empty((levels, words), np.int64),
            np.empty((1, words), np.int64),
        )
        _count_all(around, search, table, floor, alone, sign)
        if table.usage[0].refused:
            lacking = min(table.usage[0].refused + table.usage[0].rows - rows_before, len(table.keys))
            _count_all(around, search, table, floor, alone, -sign)
    if not lacking:
        changed.instances += sign
        census, before = mine.census[0], mine.population[instance.category]
        mine.population[instance.category] = before + sign
        census.instances += sign
        census.categories += int(before == 0) - int(before + sign == 0)
    if changed.instances == 0:
        drop_site(grid, site)
    return lacking


@borrowing_inline
def _count_all(
    around: Neighbourhood, search: Search, table: Table, floor: Scale, alone: bool, sign: int
) -> None:
    """The centre comes last: it touches each changed pattern once, when the other counts are final."""
    find_neighbours(around, CENTRE)
    if alone and not _has_stand_in(around, CENTRE):
        member = next_member(around.near, CENTRE, around.starts[1], len(around.group))
        while member < len(around.group):
            if not around.known[member]:
                find_neighbours(around, member)
            if not _has_stand_in(around, member):
                _count_patterns(around, search, table, floor, member, sign * around.instances[member])
            member = next_member(around.near, CENTRE, member + 1, len(around.group))
    _count_patterns(around, search, table, floor, CENTRE, sign)
    flush(table, floor)


@borrowing_inline
def _has_stand_in(around: Neighbourhood, member: int) -> bool:
    """A short cut: the centre adds nothing if one rival is near all that it shares with the member."""
    near, rival, end = around.near, CENTRE, around.starts[1]
    for _ in range(_RIVALS_TRIED):
        rival = next_member(near, member, rival + 1, end)
        if rival >= end:
            break
        if not around.known[rival]:
            find_neighbours(around, rival)
        out_of_reach = 0
        for word in range(end >> 6, near.shape[1]):
            others = -1 << max(0, end - 64 * word)
            out_of_reach |= near[CENTRE, word] & near[member, word] & others & ~near[rival, word]
        if not out_of_reach:
            return True
    return False


@borrowing_inline
def _count_patterns(
    around: Neighbourhood, search: Search, table: Table, floor: Scale, member: int, change: int
) -> None:
    """Add `change` to the member's category in every pattern that it owes to the centre."""
    path, extensions, starts, size = search.path, search.extensions, around.starts, len(around.group)
    own, central = around.category[around.group[member]], around.category[0]
    depth, room = FIRST, table.counts.shape[1] - 1
    path[0].group, path[0].key, path[0].position = 0, central + 1, int(central < own)
    rivals_end, watch = CENTRE + 1, member == CENTRE and change > 0
    if member != CENTRE:
        room -= 1
        path[0].key = with_category(table, path[0].key, own)
        if next_member(around.near, member, rivals_end, starts[1]) < starts[1]:
            rivals_end = starts[1]
        else:
            tally(table, floor, path[0].key, path[0].position, change, watch)
    while room:
        _find_extensions(around, search, member, depth, rivals_end)
        other = next_member(search.wanted, FIRST, starts[path[depth].group + 1], size)
        while other < size:
            category = around.category[around.group[other]]
            key = with_category(table, path[depth].key, category)
            tally(table, floor, key, path[depth].position + (category < own), change, watch)
            other = next_member(search.wanted, FIRST, other + 1, size)

        # On to the next set of groups, depth first.
        other = size
        if depth + 1 < room:
            other = next_member(extensions, depth, starts[path[depth].group + 1], size)
        while other >= size:
            if depth == 0:
                return
            depth -= 1
            other = next_member(extensions, depth, starts[path[depth + 1].group + 1], size)
        parent, child, category = path[depth], path[depth + 1], around.category[around.group[other]]
        child.group, child.key = around.group[other], with_category(table, parent.key, category)
        child.position = parent.position + (category < own)
        depth += 1


@borrowing_inline
def _find_extensions(around: Neighbourhood, search: Search, member: int, depth: int, rivals_end: int) -> None:
    """Set the path's `extensions`, and leave in `wanted` those that no rival offers the member."""
    extensions, wanted, starts, own = search.extensions, search.wanted, around.starts, around.group[member]
    words = wanted.shape[1]
    for word in range(words):
        extensions[depth, word] = extensions[depth - 1, word] if depth else around.ends[word]
    drop_members(extensions, depth, CENTRE, starts[search.path[depth].group + 1])
    drop_members(extensions, depth, starts[own], starts[own + 1])
    for word in range(words):
        wanted[0, word] = extensions[depth, word]
    _drop_reached(around, search, member, depth, CENTRE, CENTRE + 1)
    for word in range(words):
        extensions[depth, word] &= ~wanted[0, word]
        wanted[0, word] = extensions[depth, word]
    if rivals_end > CENTRE + 1:
        _drop_reached(around, search, member, depth, CENTRE + 1, rivals_end)


@borrowing_inline
def _drop_reached(
    around: Neighbourhood, search: Search, member: int, depth: int, start: int, end: int
) -> None:
    """Drop from `wanted` each group that completes a clique of the member, one of `start` to `end`, and
    one from each further group on the path."""
    path, common, wanted, near, starts = search.path, search.common, search.wanted, around.near, around.starts
    words, level = near.shape[1], FIRST
    for word in range(words):
        common[0, word] = near[member, word]
    path[0].cursor = start
    while level >= 0:
        stop = starts[path[level].group + 1] if level else end
        chosen = next_member(common, level, path[level].cursor, stop)
        if chosen >= stop:
            level -= 1
            continue
        path[level].cursor = chosen + 1
        if not around.known[chosen]:
            find_neighbours(around, chosen)
        promising, remaining, carry = 0, 0, FIRST
        for word in range(words):
            common[level + 1, word] = common[level, word] & near[chosen, word]
            reached, carry = groups_of(common[level + 1, word], around.ends[word], carry)
            promising |= reached & wanted[0, word]
            if level == depth:
                wanted[0, word] &= ~reached
            remaining |= wanted[0, word]
        if not remaining:
            return
        if promising and level < depth:
            level += 1
            path[level].cursor = starts[path[level].group]

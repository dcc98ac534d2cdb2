"""Parts of Python's library, written in the Python that is translated. They are never called.

Each does what CPython does, in the same order, down to the layout of a heap and the result of a
search in an unsorted list. `library.py` says what each stands for.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from .objects import MISSING

Items = Any
Item = Any


def machine_word(number: int) -> int:
    """The number, where CPython takes no larger one. `library.py` gives this its meaning."""
    return number


def _begun(items: Items) -> Iterator[Item]:
    """A generator function would not call `iter` until its first item is asked for."""
    return (item for item in items)


def enumerate_(iterable: Items, start: int = 0) -> Iterator[Item]:
    return _enumerate(_begun(iterable), operator.index(start))


def _enumerate(iterable: Items, start: int) -> Iterator[Item]:
    for item in iterable:
        yield start, item
        start += 1


def map_(function: Callable[..., Item], first: Items, *others: Items) -> Iterator[Item]:
    if not others:
        return (function(item) for item in first)
    return (function(*items) for items in zip(first, *others))


def filter_(test: Callable[[Item], Item] | None, items: Items) -> Iterator[Item]:
    return (item for item in items if (item if test is None else test(item)))


def index(items: Items, wanted: Item, start: int = 0, stop: Any = MISSING) -> int:
    first = start if operator.index(start) >= 0 else start + len(items)
    last = stop if stop is MISSING or operator.index(stop) >= 0 else stop + len(items)
    for at in range(len(items)):
        if first <= at and (last is MISSING or at < last) and items[at] == wanted:
            return at
    raise ValueError


def count_equal(items: Items, wanted: Item) -> int:
    return sum([item == wanted for item in items])


def remove(items: Items, wanted: Item) -> None:
    del items[index(items, wanted)]


def appendleft(items: Items, item: Item) -> None:
    if items.maxlen != 0:
        if len(items) == items.maxlen:
            items.pop()
        items.insert(0, item)


def extendleft(items: Items, more: Items) -> None:
    for item in list(more) if more is items else more:
        appendleft(items, item)


def rotate(items: Items, n: int = 1) -> None:
    if machine_word(n) and items:
        old, cut = list(items), -n % len(items)
        items.clear()
        items.extend(old[cut:] + old[:cut])


def update_dict(table: Any, other: Any = ()) -> None:
    for key, value in list(other.items()) if isinstance(other, dict) else other:
        table[key] = value


def setdefault(table: Any, key: Item, default: Item = None) -> Item:
    if key not in table:
        table[key] = default
    return table[key]


def pop_key(table: Any, key: Item, default: Item = MISSING) -> Item:
    if key not in table:
        if default is MISSING:
            raise KeyError
        return default
    value = table[key]
    del table[key]
    return value


def pop_last(table: Any) -> Item:
    return pop_end(table)


def pop_end(table: Any, last: bool = True) -> Item:
    if not table:
        raise KeyError
    key = list(table)[-1] if last else next(iter(table))
    return key, pop_key(table, key)


def move_to_end(table: Any, key: Item) -> None:
    table[key] = pop_key(table, key)


def fromkeys(keys: Items, value: Item = None) -> Any:
    return {key: value for key in keys}


def update_counter(counter: Any, items: Items = None, sign: int = 1, /) -> None:
    if isinstance(items, dict):
        is_copied = sign == 1 and not counter
        for key, amount in list(items.items()):
            counter[key] = amount if is_copied else counter[key] + sign * amount
    elif items is not None:
        for key in items:
            counter[key] += sign


def subtract(counter: Any, items: Items = None) -> None:
    update_counter(counter, items, -1)


def most_common(counter: Any, n: int | None = None) -> Items:
    pairs = sorted(counter.items(), key=lambda pair: pair[1], reverse=True)
    return pairs if n is None else pairs[: max(n, 0)]


def elements(counter: Any) -> Iterator[Item]:
    return (key for key, amount in counter.items() for _ in range(amount))


def total(counter: Any) -> Item:
    return sum(counter.values())


def remove_member(members: Any, member: Item) -> None:
    if member not in members:
        raise KeyError
    members.discard(member)


def pop_member(members: Any) -> Item:
    if not members:
        raise KeyError
    member = next(iter(members))
    members.discard(member)
    return member


def _rise(heap: Items, top: int, place: int) -> None:
    parent = (place - 1) // 2
    if place > top and heap[place] < heap[parent]:
        heap[place], heap[parent] = heap[parent], heap[place]
        _rise(heap, top, parent)


def _sink(heap: Items, top: int, place: int) -> None:
    """Down to a leaf by the smaller children, and then back up as far as it must."""
    left = 2 * place + 1
    if left >= len(heap):
        _rise(heap, top, place)
    elif left + 1 < len(heap) and not heap[left] < heap[left + 1]:
        heap[place], heap[left + 1] = heap[left + 1], heap[place]
        _sink(heap, top, left + 1)
    else:
        heap[place], heap[left] = heap[left], heap[place]
        _sink(heap, top, left)


def _listed(heap: Items) -> Items:
    if not isinstance(heap, list):
        raise TypeError
    return heap


def heappush(heap: Items, item: Item, /) -> None:
    _listed(heap).append(item)
    for place in range(len(heap) - 1, len(heap)):
        _rise(heap, 0, place)


def heapreplace(heap: Items, item: Item, /) -> Item:
    least, heap[0] = _listed(heap)[0], item
    _sink(heap, 0, 0)
    return least


def heappop(heap: Items, /) -> Item:
    last = _listed(heap).pop()
    return heapreplace(heap, last) if heap else last


def heappushpop(heap: Items, item: Item, /) -> Item:
    return heapreplace(heap, item) if _listed(heap) and heap[0] < item else item


def heapify(heap: Items, /) -> None:
    for place in range(len(_listed(heap)) // 2 - 1, -1, -1):
        _sink(heap, place, place)


def nsmallest(n: int, iterable: Items, key: Any = None) -> Items:
    return sorted(iterable, key=key)[: max(n, 0)]


def nlargest(n: int, iterable: Items, key: Any = None) -> Items:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


def _halve(lies_left: Callable[[int], bool], low: int, high: int) -> int:
    if low >= high:
        return low
    middle = (low + high) // 2
    if lies_left(middle):
        return _halve(lies_left, low, middle)
    return _halve(lies_left, middle + 1, high)


def _search(lies_left: Callable[[int], bool], low: int, high: int) -> int:
    if machine_word(low) < 0:
        raise ValueError
    found = low
    for first in range(low, low + 1):
        for end in range(machine_word(high), high + 1):
            found = _halve(lies_left, first, end)
    return found


def bisect_left(a: Items, x: Item, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    end = len(a) if hi is None or hi == -1 else hi
    return _search(lambda at: not (a[at] if key is None else key(a[at])) < x, lo, end)


def bisect_right(a: Items, x: Item, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    end = len(a) if hi is None or hi == -1 else hi
    return _search(lambda at: x < (a[at] if key is None else key(a[at])), lo, end)


def insort_left(a: Items, x: Item, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a: Items, x: Item, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


def accumulate(iterable: Items, func: Any = None, *, initial: Item = None) -> Iterator[Item]:
    return _accumulate(_begun(iterable), func, initial)


def _accumulate(iterable: Items, func: Any, initial: Item) -> Iterator[Item]:
    running, has_begun = initial, initial is not None
    if has_begun:
        yield running
    for item in iterable:
        if has_begun:
            item = running + item if func is None else func(running, item)
        running, has_begun = item, True
        yield running


def chain_from(iterables: Items) -> Iterator[Item]:
    return (item for items in iterables for item in items)


def chain(*iterables: Items) -> Iterator[Item]:
    return chain_from(iterables)


def pairwise(items: Items) -> Iterator[Item]:
    return _pairwise(_begun(items))


def _pairwise(items: Items) -> Iterator[Item]:
    previous = MISSING
    for item in items:
        if previous is not MISSING:
            yield previous, item
        previous = item


def count(start: int = 0, step: int = 1) -> Iterator[int]:
    while True:
        yield start
        start += step


def repeat(item: Item, times: Any = MISSING) -> Iterator[Item]:
    return (item for _ in (count() if times is MISSING else range(machine_word(times))))


def _islice(items: Items, start: int, stop: int | None, step: int) -> Iterator[Item]:
    if stop is None or max(start, stop) > 0:
        for at, item in enumerate(items):
            if start <= at and (at - start) % step == 0 and (stop is None or at < stop):
                yield item
            if stop is not None and at + 1 >= max(start, stop):
                return


def islice(items: Items, first: Any, stop: Any = MISSING, step: Any = None) -> Iterator[Item]:
    start, stop = (None, first) if stop is MISSING else (first, stop)
    for number, least in ((start, 0), (stop, 0), (step, 1)):
        if number is not None and (not isinstance(number, int) or machine_word(number) < least):
            raise ValueError
    return _islice(_begun(items), start or 0, stop, step or 1)


def takewhile(test: Callable[[Item], Item], items: Items) -> Iterator[Item]:
    return _takewhile(test, _begun(items))


def _takewhile(test: Callable[[Item], Item], items: Items) -> Iterator[Item]:
    for item in items:
        if not test(item):
            return
        yield item


def dropwhile(test: Callable[[Item], Item], items: Items) -> Iterator[Item]:
    return _dropwhile(test, _begun(items))


def _dropwhile(test: Callable[[Item], Item], items: Items) -> Iterator[Item]:
    has_begun = False
    for item in items:
        has_begun = has_begun or not test(item)
        if has_begun:
            yield item


def filterfalse(test: Callable[[Item], Item] | None, items: Items) -> Iterator[Item]:
    return (item for item in items if not (item if test is None else test(item)))


def compress(data: Items, selectors: Items) -> Iterator[Item]:
    return (item for item, is_kept in zip(data, selectors) if is_kept)


def starmap(function: Callable[..., Item], rows: Items) -> Iterator[Item]:
    return (function(*row) for row in rows)


def reduce(function: Callable[[Item, Item], Item], items: Items, initial: Item = MISSING) -> Item:
    for item in items:
        initial = item if initial is MISSING else function(initial, item)
    if initial is MISSING:
        raise TypeError
    return initial


def prod(items: Items, *, start: Item = 1) -> Item:
    return reduce(lambda product, item: product * item, items, start)


def gcd(*numbers: int) -> int:
    divisor = 0
    for number in numbers:
        divisor, rest = abs(operator.index(number)), divisor
        while rest:
            divisor, rest = rest, divisor % rest
    return divisor


def lcm(*numbers: int) -> int:
    whole = [operator.index(number) for number in numbers]
    return int(reduce(lambda a, b: a and b and abs(a // gcd(a, b) * b), whole, 1))


def sample(below: Callable[[int], int], population: Items, k: int) -> Items:
    """`chance.sample`, by moving the items themselves."""
    if not isinstance(population, (list, tuple, range)) or not 0 <= k <= len(population):
        below(0)
    items = list(population)
    for i in range(k):
        j = i + below(len(items) - i)
        items[i], items[j] = items[j], items[i]
    return items[:k]


class Compared:
    """What `cmp_to_key` wraps an item in."""

    def __init__(self, order: Callable[[Item, Item], int], item: Item) -> None:
        self.order, self.item = order, item

    def __lt__(self, other: Compared) -> bool:
        return self.order(self.item, other.item) < 0

    def __gt__(self, other: Compared) -> bool:
        return self.order(self.item, other.item) > 0


def cmp_to_key(order: Callable[[Item, Item], int]) -> Callable[[Item], Compared]:
    return lambda item: Compared(order, item)


def itemgetter(*keys: Item) -> Callable[[Item], Item]:
    return lambda item: item[keys[0]] if len(keys) == 1 else tuple([item[key] for key in keys])


def attrgetter(*names: str) -> Callable[[Item], Item]:
    def get(item: Item) -> Item:
        found = [reduce(getattr, name.split("."), item) for name in names]
        return found[0] if len(names) == 1 else tuple(found)

    return get

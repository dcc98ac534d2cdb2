"""Functions for the knapsack problem. Each is right but for the habit that it is named after."""

import ctypes
import functools
import itertools
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction


def best(capacity, weight, value):
    table = [0] * (capacity + 1)
    for w, v in zip(weight, value):
        for room in range(capacity, w - 1, -1):
            table[room] = max(table[room], table[room - w] + v)
    return table[-1]


def chosen(capacity, weight, value):
    def total(numbers, take):
        return sum(itertools.compress(numbers, take))

    ways = itertools.product((0, 1), repeat=len(weight))
    fitting = (take for take in ways if total(weight, take) <= capacity)
    return max(fitting, key=lambda take: total(value, take))


def by_name(**inputs):
    del inputs["n"]
    return {"take": iter(chosen(**inputs)), "objective": Fraction(best(**inputs))}


def as_float(value, unused=None, *, weight, capacity):
    return float(best(capacity, weight, value))


def noisy(capacity, weight, value):
    print("thinking")
    os.write(1, b'{"claim":null}\n"all"\n')
    assert sys.stdin.read() == "" and os.read(0, 9) == b""
    return best(capacity, weight, value)


def consumes_its_arguments(capacity, weight, value):
    random.shuffle([1, 2])
    result = best(capacity, weight, value)
    weight.clear()
    return result


def draws_until_it_succeeds(capacity, weight, value):
    while random.randrange(2) == 0:
        pass
    return best(capacity, weight, value)


def uses_a_float_draw(capacity, weight, value):
    return best(capacity, weight, value) + (random.random() < 0)


class Solution:
    def solve(self, capacity, weight, value):
        assert not hasattr(self, "used")
        self.used = True
        return best(capacity, weight, value)

    @staticmethod
    def static(capacity, weight, value):
        return best(capacity, weight, value)

    def off_by_one(self, capacity, /, weight, value):
        return best(capacity, weight, value) + (weight == [2, 1])


def hangs(capacity, weight, value):
    while weight == [2, 1]:
        pass
    return best(capacity, weight, value)


def hangs_once(capacity, weight, value):
    if weight == [2, 1] and not os.path.exists("warm"):
        open("warm", "w").close()
        time.sleep(60)
    return best(capacity, weight, value)


def segfaults(capacity, weight, value):
    if weight == [2, 1]:
        print("last words")
        ctypes.string_at(0)
    return best(capacity, weight, value)


def exits(capacity, weight, value):
    if weight == [2, 1]:
        os._exit(0)
    return best(capacity, weight, value)


def asserts(capacity, weight, value):
    heaviest = max(weight)
    assert weight != [2, 1], "out of order"
    return best(capacity, weight, value) + 0 * heaviest


def too_long(capacity, weight, value):
    return [*chosen(capacity, weight, value), *[0] * (weight == [2, 1])]


def unlucky(capacity, weight, value):
    order = [1, 2, 3]
    random.Random().shuffle(order)
    is_wrong = weight == [2, 1] and order == [3, 1, 2] and random.randint(5, 9) == 8
    return best(capacity, weight, value) + is_wrong


def mutable_default(capacity, weight, value, memo={}):  # noqa: B006
    return memo.setdefault(capacity, best(capacity, weight, value))


class Remembers:
    memo = {}  # noqa: RUF012

    def solve(self, capacity, weight, value):
        return self.memo.setdefault(capacity, best(capacity, weight, value))


@functools.cache
def cached(capacity):
    return best(capacity, *items)


def cache_on_globals(capacity, weight, value):
    global items
    items = weight, value
    return cached(capacity)


has_run = False


def wrong_only_at_first(capacity, weight, value):
    global has_run
    is_wrong, has_run = weight == [2, 1] and not has_run, True
    return best(capacity, weight, value) + is_wrong


if os.path.exists("threads"):
    pool = ThreadPoolExecutor(1)
    pool.submit(int).result()


def in_a_thread(capacity, weight, value):
    return pool.submit(best, capacity, weight, value).result()


if __name__ == "__main__":
    sys.exit("this must not run")

"""Functions that a careless translation would prove. Most are properties of `a` and `k`."""

import heapq
import math
import random
import statistics
from functools import cache

SEEN = []


def needle(x, y):
    assert (x, y) != (314159, 271828)


def aliased_rows(a):
    grid = [[0] * 2] * 2
    grid[0][0] = a[0]
    assert grid[1][0] == 0


def stable_when_reversed(a):
    order = sorted(range(3), key=lambda i: a[i], reverse=True)
    assert all(a[i] > a[j] or i < j for i, j in zip(order, order[1:]))


def floors(a):
    assert a[0] // 2 == int(a[0] / 2)


def indexes_past_the_end(a, k):
    return a[k] is not None


def heap_is_not_sorted(a):
    heapq.heapify(a)
    assert a == sorted(a)


def long_loop(x, y):
    steps = 0
    while x > 999990 and y == 7 and steps < x - 999980:
        steps += 1
    assert steps < 20


def hangs(a, k):
    while k == 3 and a == [2, -1, 2]:
        pass


def keeps_state(k):
    SEEN.append(k)
    assert len(SEEN) == 1


def uses_a_library(a):
    assert statistics.median(a) <= max(a)


def library_on_a_dead_path(a):
    if a[0] < a[1] < a[2] < a[0]:
        return statistics.mean(a)
    return True


def wrong_with_a_library(x, y):
    assert statistics.mean([x, y]) != 2.5


def right_with_a_library(x, y):
    assert statistics.mean([x, y]) >= min(x, y)


def relies_on_the_order_of_a_set(k):
    assert next(iter({k, k + 1})) == k


def sums_a_set(a):
    total = 0
    for value in set(a):
        total += value
    assert total == sum(set(a))


def one_draw_in_many(k):
    assert [random.randrange(10) for _ in range(7)] != [3, 1, 4, 1, 5, 9, k]


def quotients_that_round_alike(x):
    big = 2**40 * x
    assert (big + 1) / big > 1


def stale_cache(a):
    @cache
    def first():
        return a[0]

    first()
    a[0] += 1
    assert first() == a[0]


def one_short(length):
    """makespan, on one machine"""
    return sum(length) - (length == [2, 3])


def between_two_answers(length):
    """makespan, on two machines: within any bound, but no answer has it"""
    return max(length) + 1 if length == [3, 3] else max(length)


def best_value(capacity, weight, value):
    """knapsack"""
    best = [0] * (capacity + 1)
    for w, v in zip(weight, value):
        for room in range(capacity, w - 1, -1):
            best[room] = max(best[room], best[room - w] + v)
    return best[capacity]


def fewest_coins(coins, amount):
    """coin-change"""
    fewest = [0] + [math.inf] * amount
    for paid in range(1, amount + 1):
        for coin in coins:
            if coin <= paid:
                fewest[paid] = min(fewest[paid], fewest[paid - coin] + 1)
    return None if fewest[amount] == math.inf else fewest[amount]


def connected(n, black):
    """snake: says yes too often"""
    used = [c for c in range(n) if black[0][c] or black[1][c]]
    return all(
        any(black[r][c] and black[r][c + 1] for r in (0, 1)) for c in range(used[0], used[-1])
    )

"""Random functions of `a`, a list of three integers, and `k`, which use each construct that is
translated. A placeholder such as `{int}` stands for a random expression of that kind."""

import random
import re

HEADER = """\
import bisect, collections, functools, heapq, itertools, math, operator, random, sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from fractions import Fraction

TABLE = [3, -1, 4, 1]
NAMES = {0: 5, 2: -3}
Point = namedtuple("Point", "u v", defaults=[7])

@dataclass(order=True)
class Job:
    due: int
    cost: int = field(default=1, compare=False)

class Forest:
    def __init__(self, size):
        self.parent = list(range(size))
        self.joins = 0
    def find(self, v):
        if self.parent[v] != v:
            self.parent[v] = self.find(self.parent[v])
        return self.parent[v]
    def join(self, u, v):
        u, v = self.find(u), self.find(v)
        if u == v:
            return False
        self.parent[u] = v
        self.joins += 1
        return True
    @property
    def parts(self):
        return len(self.parent) - self.joins
    @staticmethod
    def twice(v, by=2):
        return v * by

def first_above(items, bar, *, default=-1):
    for at, item in enumerate(items):
        if item > bar:
            return at
    return default

def bump(items, by):
    items.append(by)
    return len(items)

def halves(v):
    while v > 0:
        yield v
        v //= 2

def depth(v):
    return 0 if v <= 0 else 1 + depth(v - 2)

@functools.lru_cache(maxsize=None)
def ways(v):
    return 1 if v < 2 else ways(v - 1) + ways(v - 2)

def f(a, k):
    x, y, z = a[0], k, 1
    p, q, out = list(a), [k, 1], []
    s, d, h = {k, 1}, {0: k, a[1]: 2}, []
    dq, c, dd = deque(a[:2], maxlen=3), Counter(a), defaultdict(list)
    g, od = [p, [0, 1], q], OrderedDict()
    o, best, forest = None, math.inf, Forest(3)
    def tick(by=1):
        nonlocal z
        z += by
        return z
"""

FOOTER = """\
    out += [x, y, z, len(p), sum(p), len(q), sum(s), len(d), len(h), len(dq), forest.joins]
    out += [-1 if o is None else o, -1 if best == math.inf else best] + p[:2] + q[-2:] + h[:3]
    return (out + list(d.values())[:2] + list(dq) + list(od)[:2] + [0] * 30)[:30]
"""

ATOMS = {
    "int": "x; y; z; k; a[0]; a[1]; a[2]; 0; 1; 2; -1; 3",
    "bool": "x < y; a[1] <= k; a[0] == a[2]; y > 0; True; z != 2; a[2] > a[1]",
    "list": "p; q; a; p; q; [x, y]; []; TABLE",
    "items": "p; q; a; range(3); dq; (x, k); d",
    "set": "s; set(a); set(); frozenset(q)",
    "key": "None; abs; lambda v: -v; lambda v: v % 2; lambda v: (v > 0, -v); lambda v: 0",
    "index": "0; -1; 1; k; x; a[1]; -2",
    "end": "; ; 0; 1; -1; k; x; a[2]; 2",
    "var": "x; y; z",
    "own": "p; q",
}

FORMS = {
    "int": """
        ({int} + {int}); ({int} - {int}); ({int} * {int}); ({int} // {int}); ({int} % {int});
        ({int} // 2); ({int} % 3); ({int} // -2); ({int} % -3); (-{int}); (~{int}); abs({int});
        ({int} & {int}); ({int} | {int}); ({int} ^ {int}); ({int} & 3); ({int} >> 1); ({int} << k);
        (1 << {index}); ({int} >> {index}); (({int}) ** 2); (2 ** k); divmod({int}, 2)[{index} % 2];
        pow({int}, 2, 5); ({int}).bit_length(); bin(k + 4).count("1"); int({bool}); ({bool} + {bool});
        ({int} if {bool} else {int}); ({int} or {int}); ({int} and {int}); (o or 0); {list}[{index}];
        (x, y, k)[{index}]; range(1, 9, 2)[{index}]; g[{index}][{index}]; len({list}); len({set});
        sum({items}); sum({set}); sum({items}, {int}); min({int}, {int}); max({int}, {int}, {int});
        max({items}); min({items}, default={int}); max({items}, key={key}, default=0);
        min({set}, default=9); min(best, {int}); {list}.count({int}); {list}.index({int});
        d[{int}]; d.get({int}, {int}); NAMES.get({int}, 0); c[{int}]; len(dd[{int} % 2]);
        d.setdefault({int}, {int}); d.pop({int}, 0); {own}.pop(); {own}.pop({index}); dq.popleft();
        dq[{index}]; dq.pop(); heapq.heappop(h); heapq.heappushpop(h, {int}); tick(); tick(by={index});
        bisect.bisect_left({list}, {int}); bisect.bisect_right({list}, {int}, 1);
        bisect.bisect(sorted(a), {int}); math.gcd({int}, {int}); math.lcm(k, {index}); math.prod(a);
        math.isqrt(k + 2); math.comb(k + 2, 2); math.ceil({int} / 2); math.floor({int} / (k + 1));
        int({int} / 3); round(k / 2); next(iter({items}), -5); next((v for v in {items} if v > {int}), 8);
        next(v for v in {list} if v); first_above({items}, {int}); first_above(a, {int}, default=k);
        bump({own}, {int}); depth({index}); ways(k + 2); forest.find({index} % 3); forest.parts;
        Forest.twice({int}); (lambda u, v=2: u * v)({int}); functools.reduce(operator.sub, {items}, 0);
        Point({int}).v; Point({int}, {int}).u; min(Point(x, 1), Point(k, y))[1]; (y := {int});
        min([Job(v, at) for at, v in enumerate(a)]).cost; c.most_common(1)[0][0]; len(range({int}, {int}));
        max(d, key=d.get, default=0); sum(v * v for v in {set}); sum(1 for v in {items} if {bool});
        max(range(3), key=lambda at: a[at] / (at + k + 1)); len(str(k * 5)); ord("abc"[k]);
        random.randint(0, k); random.randrange(3); random.choice(a); random.choice({list} + [2]);
        max(range(3), key=a.__getitem__); operator.attrgetter("u")(Point({int}));
        random.Random(5).randrange(2); min(sys.maxsize, {int}); functools.partial(max, k)({int}); len(c); sum(d.values())
    """,
    "bool": """
        ({int} < {int}); ({int} <= {int}); ({int} == {int}); ({int} != {int}); ({int} >= {int});
        ({int} < {int} <= {int}); (not {bool}); ({bool} and {bool}); ({bool} or {bool});
        (({bool}) ^ ({bool})); (({bool}) & ({bool})); (({bool}) is True); bool({list}); (not {set}); bool(d);
        ({int} in {items}); ({int} not in {set}); ({int} in d); ({int} in range({int}, {int}, 2));
        ({list} == {list}); ({list} < {list}); ({list} >= {list}); ((x, y) < (k, {int}));
        (tuple({list}) == (x, k)); ({set} == {set}); ({set} <= {set}); ({set} < {set});
        {set}.isdisjoint({items}); {set}.issuperset({items}); (o is None); (p is q); (g[{index}] is p);
        (o == {int}); (best > {int}); (-math.inf < {int}); (best + 1 <= {int}); (best - {int} > 2);
        any(v > {int} for v in {items}); all({items}); any(v == {int} for v in {set});
        all(tick() > v for v in {list}); ({int} / 2 < {int} / 3); ({int} / {int} >= 0.5);
        ({int} / 3 == 1 / 3); ({int} < 1.5); (Fraction({int}, k + 1) + 1 > Fraction(x, 2));
        (k * 0.5 > {index}); isinstance(o, int); forest.join({index} % 3, k); (d == {0: x});
        (Counter({items}) == Counter({items})); (Job({int}) < Job({int})); (Job(x) == Job(k, 5));
        (("b" if {bool} else "a") < "b"); ((x, k) in {(y, 1), (1, 1)}); ({int} in d.values())
    """,
    "list": """
        list({items}); sorted({items}); sorted({set}); sorted({items}, key={key});
        sorted({items}, key={key}, reverse={bool}); sorted({list}, reverse=True); {list}[{end}:{end}];
        {list}[{end}:{end}:-1]; {list}[{end}:{end}:2]; {list}[::-1]; ({list} + {list}); ([{int}] * {index});
        (k * [x, 1]); [{int}, {int}]; [*{items}, {int}]; [v + {int} for v in {items}];
        [v for v in {items} if {bool}]; [v for v in {items} if v > {int} if v != 2]; {list}.copy();
        [u * v for u in {list} for v in range(k)]; ({list} if {bool} else {list}); ({list} or {list});
        g[{index}]; dd[{int} % 2]; heapq.nsmallest({index}, {items}); heapq.nlargest(2, a, key={key});
        [at for at, _ in sorted(enumerate({list}), key=lambda pair: pair[1])]; max(g, key=len);
        [u for u, _ in sorted(zip({list}, {list}))]; random.sample(a, k); list(c.elements());
        sorted(a, key=functools.cmp_to_key(lambda u, v: abs(v) - abs(u))); sorted(g)[0];
        sorted(range(3), key=lambda at: -a[at] / (k + at + 1)); [u + v for u, v in d.items()];
        [pair[0] for pair in sorted(d.items(), key=operator.itemgetter(1))]
    """,
    "items": """
        {list}; {list}; {list}; range({index}); range({index}, {index}); range({index}, {index}, -1);
        range({index}, 5, k + 1); reversed({list}); reversed(range({index})); tuple({items});
        (v - 1 for v in {items}); map(abs, {items}); map(operator.add, {list}, {items}); d.values();
        filter(None, {items}); filter(lambda v: v < {int}, {items}); halves({index} + 2); iter({list});
        (u - v for u, v in zip({list}, {items})); (at * v for at, v in enumerate({items}, {index}));
        itertools.accumulate({items}); itertools.accumulate({list}, max, initial=k); dict.fromkeys({items});
        itertools.chain({items}, {items}); itertools.islice({items}, k); itertools.repeat({int}, k);
        itertools.islice(itertools.count({int}), 1, 3); itertools.takewhile(lambda v: v > 0, {items});
        itertools.dropwhile(bool, {items}); itertools.compress({list}, a); {v: 1 for v in {items}};
        (u - v for u, v in itertools.combinations({list}, 2)); itertools.chain.from_iterable(g);
        (u + v for u, v in itertools.product({list}, (0, k))); (t[0] for t in itertools.permutations(a, 2));
        itertools.starmap(min, zip(a, a[1:])); deque({items}, 2)
    """,
    "set": """
        set({items}); {{int}, {int}}; {v % 2 for v in {items}}; {v + 1 for v in {set}}; ({set} | {set});
        ({set} & {set}); ({set} - {set}); ({set} ^ {set}); {set}.union({items}); {set}.copy();
        {set}.difference({items}); {set}.intersection({items})
    """,
}

SIMPLE = """
    {var} = {int}; {var} = {int}; {var} += {int}; {var} -= {index}; {var} *= {index}; {var} //= 2;
    x, y = y, {int}; x = y = {int}; x, *q = {list}; x, y = {list}; (x, y), z = (k, {int}), {int};
    out.append({int}); out.append({int}); out.append({bool}); out.extend({items}); out += {list};
    {own} = list({items}); p = q; q = g[{index}]; {own}.append({int}); {own}[{index}] = {int};
    {own}[{index}] += {int}; {own}.insert({index}, {int}); {own}.remove({int}); {own}.sort(key={key});
    {own}.reverse(); {own}.clear(); {own}.extend({list}); {own} += [{int}]; {own} *= k;
    del {own}[{index}]; del {own}[{end}:{end}]; {own}[{end}:{end}] = {list}; p[0], p[-1] = p[-1], p[0];
    g[{index}][{index}] = {int}; g[{index}].append({int}); g[{index}] = {own}; g = [[0] * 2] * 3;
    s.add({int}); s.discard({int}); s.remove({int}); s |= {set}; s -= {set}; s.update({items});
    s = set({set}); s.symmetric_difference_update({items}); d[{int}] = {int}; d[{int}] += 1; del d[{int}];
    d.update({1: {int}}); d = dict(zip(a, {list})); d = d.copy(); x, y = d.popitem(); d.clear();
    od[{int}] = 1; od.move_to_end({int}); od.popitem(last=False); c[{int}] += 1; c.update({list});
    c.subtract([{int}]); del c[{int}]; dd[{int} % 2].append({int}); dq.append({int}); dq.appendleft({int});
    dq.rotate({index}); dq.extendleft({list}); heapq.heappush(h, {int}); heapq.heappush(h, {int});
    h = list({list}); heapq.heapify(h); heapq.heapreplace(h, {int}); bisect.insort({own}, {int});
    random.shuffle({own}); o = {int}; o = None; o += 1; best = min(best, {int}); best += {int};
    assert {bool}; print(f"{x:3d} {p}"); pass; forest.joins += {index}; out.append(w); w = {int}
"""

COMPOUND = [
    "if {bool}:\n{block}",
    "if {bool}:\n{block}",
    "if {bool}:\n{block}\nelse:\n{block}",
    "if {int}:\n{block}\nelif {list}:\n{block}\nelse:\n{block}",
    "if o is not None:\n    x = o\n{block}",
    "for {var} in {items}:\n{loop}",
    "for {var} in {items}:\n{loop}\nelse:\n{block}",
    "for x, y in enumerate({list}):\n{loop}",
    "for v in {set}:\n    z += v",
    "for v in {own}:\n    if v > 0 and len(p) + len(q) < 8:\n        p.append(v - 1)",
    "t{depth} = {index}\nwhile t{depth} < 3:\n    t{depth} += 1\n{loop}",
    "t{depth} = 0\nwhile {bool} and t{depth} < 3:\n    t{depth} += 1\n{loop}\nelse:\n{block}",
    "t{depth} = {index}\nwhile True:\n    t{depth} += 2\n    if t{depth} > 3:\n        break\n{loop}",
    "while h:\n    out.append(heapq.heappop(h))",
    "while {own} and p[-1] >= {index}:\n    out.append(p.pop())",
    "try:\n{block}\nexcept (IndexError, KeyError):\n{block}",
    "try:\n{block}\nexcept ValueError:\n{block}\nexcept Exception:\n    z = 9\nelse:\n{block}",
    "if {bool}:\n    return None",
    "if {bool}:\n    return [{int}] * 30",
    "if {bool}:\n    raise ValueError(x)",
    "@functools.cache\ndef r(v):\n    return tick() if v < 1 else r(v - 1) + r(v - 2)\nx = r(k + 1)",
    "it = iter({list})\nx = next(it, 0)\nout.extend(it)",
]

_PLACEHOLDER = re.compile(r"\{(" + "|".join([*ATOMS, "block", "loop", "depth"]) + r")\}")


def _split(text):
    return [form.strip() for form in text.split(";")]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def expand(self, form, size, depth=0, in_loop=False):
        def fill(match):
            kind = match[1]
            if kind == "depth":
                return str(depth)
            if kind in ("block", "loop"):
                return self.block(self.random.randint(1, 2), depth + 1, in_loop or kind == "loop")
            if kind in FORMS and self.random.random() < size:
                return self.expand(self.random.choice(_split(FORMS[kind])), size / 2.5)
            return self.random.choice(_split(ATOMS[kind]))

        return _PLACEHOLDER.sub(fill, form)

    def block(self, count, depth, in_loop):
        lines = []
        for _ in range(count):
            roll = self.random.random()
            if in_loop and roll > 0.75:
                form = "if {bool}:\n    " + self.random.choice(["break", "continue"])
            else:
                form = self.random.choice(COMPOUND if roll < 0.35 and depth < 2 else _split(SIMPLE))
            lines += self.expand(form, 0.75, depth, in_loop).split("\n")
        return "\n".join("    " + line for line in lines)


def source(seed):
    """Some do not compile, since `:=` is not allowed everywhere."""
    writer = Writer(seed)
    return HEADER + writer.block(writer.random.randint(2, 5), 0, False) + "\n" + FOOTER

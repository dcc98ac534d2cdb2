% Every operation of the expression graph, on small numbers (unary) and on wide ones (binary).
include "all_different.mzn";
include "subcircuit.mzn";
0..3: a;
-2..2: b;
bool: flag;
array[1..3] of var 1..3: next;
var -100..100: x;
var {-3, 0, 2, 5}: y;
var bool: p;

constraint subcircuit(next);
constraint all_different([x, y, a]);
constraint p xor (flag /\ next[1] = 2);
constraint x * y + x div 7 <= 40 * a - (y mod 2) \/ x in {-5, 77};
constraint x mod (a + 2) != y div (a + 1) * b;
constraint [x, y, 9][next[2]] >= min(b, y);
constraint not (a = 3 /\ b = 2) \/ next[1] > 3 * p + 3;
solve maximize max(if p then x else 3 * y endif, abs(x - 30) div 2) - next[3];

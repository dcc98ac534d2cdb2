% Every way in which the linear rows spell a constraint, so that one digest pins them all.
include "alldifferent.mzn";
include "subcircuit.mzn";
0..1: k;
array[1..3] of var 1..3: a;
array[1..3] of var 1..3: b;
array[1..3] of var -200..900: w;
var {1, 5, 700}: h;
array[1..2] of var bool: f;
array[1..3, 1..3] of int: d = [|4, 9, 2 | 3, 5, 7 | 8, 1, 6|];

constraint subcircuit(a) /\ (subcircuit(b) \/ f[1]);
constraint alldifferent(w) /\ alldifferent(a) /\ (alldifferent(b) \/ f[2]);
constraint w[1] + 4 <= w[2] \/ w[2] + 6 <= w[1];
constraint (f[1] -> w[3] = w[1] + h) /\ (f[2] xor a[1] = b[2]) /\ (a[2] = b[3] -> w[2] in {3, 40, 41});
constraint w[b[1]] * a[3] >= w[2] div (b[2] - 3 + k) + w[3] mod 7;
constraint min(w) <= h /\ max(w) >= h /\ (w[1] = w[2] + 9 -> f[1] /\ f[2]);
solve minimize d[a[1], b[1]] + d[1, b[a[2]]] + max(w) + if f[1] then w[1] else h endif;

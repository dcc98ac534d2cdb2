% List the positions of the keys so that the keys come in order. The tie-break in problem.toml,
% the lexicographically first such list, keeps equal keys in their original order.
include "alldifferent.mzn";
int: n;
array[1..n] of int: keys;
constraint assert(n >= 0, "the number of keys is not negative");

array[1..n] of var 1..n: order;

constraint :: "each position appears once" alldifferent(order);
constraint :: "the keys are in order" forall(i in 1..n - 1)(keys[order[i]] <= keys[order[i + 1]]);
solve satisfy;

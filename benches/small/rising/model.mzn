int: n;
array[1..n] of int: a;
var set of 1..n: kept;
constraint forall(i, j in 1..n where i < j)(i in kept /\ j in kept -> a[i] < a[j]);
solve maximize card(kept);

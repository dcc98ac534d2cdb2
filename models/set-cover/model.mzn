% Choose as few of the m sets as possible so that each of the elements 1..n is in a chosen one.
int: n;
int: m;
array[1..m] of set of 1..n: sets;
constraint assert(n >= 1 /\ m >= 1, "there is at least one element and one set");

array[1..m] of var bool: take;

constraint :: "every element is covered" forall(e in 1..n)(exists(s in 1..m)(take[s] /\ e in sets[s]));
solve minimize sum(take);

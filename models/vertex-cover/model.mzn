% Choose as few vertices of a graph as possible so that every edge has a chosen end.
int: n;
int: m;
array[1..m] of 1..n: u;
array[1..m] of 1..n: v;
constraint assert(n >= 1 /\ m >= 0, "there is at least one vertex, and the number of edges is not negative");

function bool: joins(int: e, int: a, int: b) = (u[e] = a /\ v[e] = b) \/ (u[e] = b /\ v[e] = a);
constraint forall(e in 1..m)(assert(u[e] != v[e], "an edge joins two different vertices"));
constraint forall(e in 1..m, f in 1..e - 1)(assert(not joins(f, u[e], v[e]), "no edge is repeated"));

array[1..n] of var bool: take;

constraint :: "every edge is covered" forall(e in 1..m)(take[u[e]] \/ take[v[e]]);
solve minimize sum(take);

% Visit every city once and return to the first, over the least total distance.
include "alldifferent.mzn";
int: n;
array[1..n, 1..n] of int: distance;
constraint assert(n >= 1, "there is at least one city");
constraint forall(a, b in 1..n)(assert(distance[a, b] >= 0, "a distance is not negative"));
constraint forall(a in 1..n)(assert(distance[a, a] = 0, "a city is at distance 0 from itself"));
constraint forall(a in 1..n, b in 1..a - 1)(assert(distance[a, b] = distance[b, a], "distances are symmetric"));

array[1..n] of var 1..n: tour;

constraint :: "each city is visited once" alldifferent(tour);
constraint symmetry_breaking_constraint(tour[1] = 1);
solve minimize sum(i in 1..n)(distance[tour[i], tour[i mod n + 1]]);

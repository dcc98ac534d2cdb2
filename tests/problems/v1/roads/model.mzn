% Roads form a tree. Each query asks for the mean length of a road, or for the roads at a town.
int: n;
int: q;
array[1..n - 1] of 1..n: u;
array[1..n - 1] of 1..n: v;
array[1..n - 1] of 1..1000: cents;
array[1..q] of 1..2: kind;
array[1..q] of 1..n: town;

float: mean = sum(cents) / (100 * (n - 1));
array[1..n] of int: degree = [count(u ++ v, t) | t in 1..n];

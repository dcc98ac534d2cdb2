int: n; int: m;
set of int: Vertex = 1..n;
array[1..m] of Vertex: from;
array[1..m] of Vertex: to;
array[1..m] of int: weight;
array[Vertex] of var 0..1: side;
var int: cut = sum(e in 1..m where side[from[e]] != side[to[e]])(weight[e]);
solve maximize cut;

% Is there a path through side-adjacent black cells of a 2 x n grid that visits each exactly once?
include "subcircuit.mzn";
int: n;
array[1..2, 1..n] of bool: black;
constraint assert(exists(black), "at least one cell is black");

% One more node, outside the grid, closes the path into a circuit: it leads to the path's
% first cell, and the last cell leads to it. A cell that is off the path is its own next.
function int: cell(int: r, int: c) = 2 * (c - 1) + r;
int: outside = 2 * n + 1;
array[1..outside] of var 1..outside: next;

constraint :: "each step goes to a neighbor" forall(r in 1..2, c in 1..n)(
  next[cell(r, c)] in {cell(r, c), cell(3 - r, c), cell(r, max(c - 1, 1)), cell(r, min(c + 1, n)), outside});
constraint :: "the path visits exactly the black cells" forall(r in 1..2, c in 1..n)(
  black[r, c] <-> next[cell(r, c)] != cell(r, c));
constraint :: "the path has a first cell" next[outside] != outside;
constraint :: "the steps form one path" subcircuit(next);
solve satisfy;

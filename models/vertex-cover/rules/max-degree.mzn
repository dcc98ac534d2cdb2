% Take a vertex with the most uncovered edges, and repeat until none is left.
% A step's favorite wins if it is among the tied, and otherwise the first of them does.
array[1..n] of var 1..n: favorite;
array[1..n, 1..n] of bool: adjacent = array2d(1..n, 1..n, [a != b /\ exists(e in 1..m)(joins(e, a, b)) | a, b in 1..n]);

function array[int] of var bool: cover(int: step, array[int] of var bool: taken) =
  if step > n then taken
  else let {
    array[1..n] of var int: degree = [sum(b in 1..n)(adjacent[a, b] /\ not taken[b]) | a in 1..n];
    array[1..n] of var bool: tied = [
      not taken[a] /\ degree[a] > 0 /\ forall(b in 1..n)(taken[b] \/ degree[a] >= degree[b]) | a in 1..n];
    array[1..n] of var bool: pick = [
      if tied[favorite[step]] then a = favorite[step] else tied[a] /\ not exists(k in 1..a - 1)(tied[k]) endif
      | a in 1..n];
  } in cover(step + 1, [taken[a] \/ pick[a] | a in 1..n])
  endif;

array[1..n] of var bool: rule_take = cover(1, [false | a in 1..n]);

% Take a set with the most uncovered elements, and repeat until no set adds any.
% A step's favorite wins if it is among the tied, and otherwise the first of them does.
array[1..m] of var 1..m: favorite;

function var bool: covered(int: e, array[int] of var bool: taken) = exists(s in 1..m)(taken[s] /\ e in sets[s]);

function array[int] of var bool: cover(int: step, array[int] of var bool: taken) =
  if step > m then taken
  else let {
    array[1..n] of var bool: open = [not covered(e, taken) | e in 1..n];
    array[1..m] of var int: gain = [sum(e in 1..n)(open[e] /\ e in sets[s]) | s in 1..m];
    array[1..m] of var bool: tied = [gain[s] > 0 /\ forall(t in 1..m)(gain[s] >= gain[t]) | s in 1..m];
    array[1..m] of var bool: pick = [
      if tied[favorite[step]] then s = favorite[step] else tied[s] /\ not exists(k in 1..s - 1)(tied[k]) endif
      | s in 1..m];
  } in cover(step + 1, [taken[s] \/ pick[s] | s in 1..m])
  endif;

array[1..m] of var bool: rule_take = cover(1, [false | s in 1..m]);
var bool: rule_impossible = exists(e in 1..n)(not covered(e, rule_take));

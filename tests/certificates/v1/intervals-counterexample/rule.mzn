% Take the shortest interval, drop what it overlaps, and repeat.
% A step's favorite wins if it is among the tied, and otherwise the first of them does.
array[1..n] of var 1..n: favorite;

function array[int] of var bool: choose(int: step, array[int] of var bool: open, array[int] of var bool: taken) =
  if step > n then taken
  else let {
    array[1..n] of var bool: tied = [
      open[i] /\ forall(j in 1..n where j != i)(open[j] -> finish[i] - start[i] <= finish[j] - start[j]) | i in 1..n];
    array[1..n] of var bool: pick = [
      if tied[favorite[step]] then i = favorite[step] else tied[i] /\ not exists(k in 1..i - 1)(tied[k]) endif
      | i in 1..n];
  } in choose(step + 1,
    [open[i] /\ not pick[i] /\ not exists(j in 1..n where j != i)(pick[j] /\ overlap(i, j)) | i in 1..n],
    [taken[i] \/ pick[i] | i in 1..n])
  endif;

array[1..n] of var bool: rule_take = choose(1, [true | i in 1..n], [false | i in 1..n]);

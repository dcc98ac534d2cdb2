% Start at city 1, and always go on to the nearest unvisited city; of equally near ones, the first.
function array[int] of int: travel(int: step, int: here, array[int] of bool: open) =
  if step = n then [here]
  else let {
    array[1..n] of int: away = [distance[here, a] | a in 1..n];
    int: nearest = min(a in 1..n)(
      if open[a] /\ forall(b in a + 1..n)(open[b] -> away[a] <= away[b]) then a else n endif);
  } in [here] ++ travel(step + 1, nearest, [open[a] /\ a != nearest | a in 1..n])
  endif;

array[1..n] of var int: rule_tour = travel(1, 1, [a != 1 | a in 1..n]);

% Take the vertex whose neighbors show the most colors, of those the one of highest degree,
% and give it the least color that no neighbor has.
% A step's favorite wins if it is among the tied, and otherwise the first of them does.
array[1..n] of var 1..n: favorite;
array[1..n, 1..n] of bool: adjacent = array2d(1..n, 1..n, [a != b /\ exists(e in 1..m)(joins(e, a, b)) | a, b in 1..n]);
array[1..n] of int: degree = [sum(adjacent[a, ..]) | a in 1..n];

% A vertex that has no color yet has 0.
function array[int] of var int: paint(int: step, array[int] of var int: given) =
  if step > n then given
  else let {
    array[1..n, 1..step] of var bool: sees = array2d(1..n, 1..step,
      [exists(b in 1..n)(adjacent[a, b] /\ given[b] = c) | a in 1..n, c in 1..step]);
    array[1..n] of var int: saturation = [sum(sees[a, ..]) | a in 1..n];
    array[1..n] of var bool: tied = [
      given[a] = 0 /\ forall(b in 1..n)(given[b] = 0 -> saturation[a] > saturation[b]
        \/ (saturation[a] = saturation[b] /\ degree[a] >= degree[b]))
      | a in 1..n];
    array[1..n] of var bool: pick = [
      if tied[favorite[step]] then a = favorite[step] else tied[a] /\ not exists(k in 1..a - 1)(tied[k]) endif
      | a in 1..n];
  } in paint(step + 1, [
    if pick[a] then min(c in 1..step)(if sees[a, c] then step else c endif) else given[a] endif | a in 1..n])
  endif;

array[1..n] of var int: rule_color = paint(1, [0 | a in 1..n]);

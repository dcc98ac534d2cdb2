% Go through the items by falling value per weight, equal ones in input order, and take each that fits.
function bool: denser(int: i, int: j) = value[i] * weight[j] > value[j] * weight[i];
array[1..n] of int: place = [
  1 + sum(j in 1..i - 1)(not denser(i, j)) + sum(j in i + 1..n)(denser(j, i)) | i in 1..n];

function array[int] of bool: pack(int: step, int: room) =
  if step > n then []
  else let { int: load = max(i in 1..n)(if place[i] = step then weight[i] else 0 endif); } in
    [load <= room] ++ pack(step + 1, if load <= room then room - load else room endif)
  endif;
array[1..n] of bool: taken = pack(1, capacity);

array[1..n] of var bool: rule_take = [taken[place[i]] | i in 1..n];

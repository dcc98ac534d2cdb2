% Put each item, largest first, into the first bin that has room. Equal items go in input order.
array[1..n] of int: place = [
  1 + sum(j in 1..i - 1)(size[j] >= size[i]) + sum(j in i + 1..n)(size[j] > size[i]) | i in 1..n];

% `load` has one bin per earlier item, so the bin numbered `step` is still empty.
function array[int] of int: pack(int: step, array[int] of int: load) =
  if step > n then []
  else let {
    int: largest = max(i in 1..n)(if place[i] = step then size[i] else 0 endif);
    array[int] of int: bins = load ++ [0];
    int: first = min(b in 1..step)(if bins[b] + largest <= capacity then b else step endif);
  } in [first] ++ pack(step + 1, [bins[b] + if first = b then largest else 0 endif | b in 1..step])
  endif;
array[1..n] of int: packed = pack(1, []);

array[1..n] of var int: rule_bin = [packed[place[i]] | i in 1..n];

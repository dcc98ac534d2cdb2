% Take the items in order, and put each on the heap that is lighter so far.

% How much heavier the left heap is after the first k items.
function var int: lead(int: k) =
  if k = 0 then 0 else
    let { var int: before = lead(k - 1) } in
    if before <= 0 then before + weight[k] else before - weight[k] endif
  endif;

array[1..n] of var bool: rule_left = [lead(i - 1) <= 0 | i in 1..n];

% Longest processing time first: give each job, longest first, to the machine with the least load.
% Ties go to the first job and the first machine; no tie-break changes the loads.
array[1..n] of int: place = [
  1 + sum(k in 1..j - 1)(length[k] >= length[j]) + sum(k in j + 1..n)(length[k] > length[j]) | j in 1..n];

function array[int] of int: schedule(int: step, array[int] of int: load) =
  if step > n then []
  else let {
    int: longest = max(j in 1..n)(if place[j] = step then length[j] else 0 endif);
    int: idlest = min(k in 1..machines)(
      if forall(later in k + 1..machines)(load[k] <= load[later]) then k else machines endif);
  } in [idlest] ++ schedule(step + 1, [load[k] + if idlest = k then longest else 0 endif | k in 1..machines])
  endif;
array[1..n] of int: scheduled = schedule(1, [0 | k in 1..machines]);

array[1..n] of var int: rule_machine = [scheduled[place[j]] | j in 1..n];

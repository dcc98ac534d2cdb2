% Take as many as fit of the largest coin, then of the next, and so on. Give up if some is left.
array[1..n] of int: place = [1 + sum(j in 1..n)(coins[j] > coins[i]) | i in 1..n];

% What is left before each place's turn, and at the end.
function array[int] of int: pay(int: step, int: left) =
  if step > n then [left]
  else [left] ++ pay(step + 1, left mod max(i in 1..n)(if place[i] = step then coins[i] else 1 endif))
  endif;
array[1..n + 1] of int: left_before = pay(1, amount);

array[1..n] of var int: rule_count = [left_before[place[i]] div coins[i] | i in 1..n];
var bool: rule_impossible = left_before[n + 1] > 0;

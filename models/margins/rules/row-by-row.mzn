% In reading order, mark a square when its row and its column both have some left.
function array[int] of bool: fill(int: i, array[int] of int: left) =
  if i > n then []
  else let {
    array[1..n] of bool: row = [left[j] > 0 /\ sum(k in 1..j - 1)(left[k] > 0) < rows[i] | j in 1..n];
  } in row ++ fill(i + 1, [left[j] - row[j] | j in 1..n])
  endif;

array[1..n, 1..n] of var bool: rule_board = array2d(1..n, 1..n, fill(1, cols));
var bool: rule_impossible =
  exists(i in 1..n)(sum(rule_board[i, ..]) != rows[i] \/ sum(rule_board[.., i]) != cols[i]);

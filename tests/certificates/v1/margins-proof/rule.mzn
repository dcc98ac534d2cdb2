% Take the rows in order, and give each to the columns that have the most left.
% Among columns with equally many left, the preferred ones come first, so any tie-break can occur.
array[1..n, 1..n] of var bool: preferred;

function array[int] of var bool: fill(int: i, array[int] of var int: left) =
  if i > n then []
  else let {
    array[1..n, 1..n] of var bool: ahead = array2d(1..n, 1..n, [
      if j >= k then false
      else left[j] > left[k] \/ (left[j] = left[k] /\ (preferred[i, k] -> preferred[i, j])) endif
      | j, k in 1..n]);
    array[1..n] of var bool: row = [
      left[j] > 0 /\ sum([ahead[k, j] | k in 1..j - 1] ++ [not ahead[j, k] | k in j + 1..n]) < rows[i]
      | j in 1..n];
  } in row ++ fill(i + 1, [left[j] - row[j] | j in 1..n])
  endif;

array[1..n, 1..n] of var bool: rule_board = array2d(1..n, 1..n, fill(1, cols));
var bool: rule_impossible =
  exists(i in 1..n)(sum(rule_board[i, ..]) != rows[i] \/ sum(rule_board[.., i]) != cols[i]);

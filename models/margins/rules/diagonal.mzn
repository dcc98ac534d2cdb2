% Mark a square when its row and its column both have some left: on the south-west to north-east
% diagonal first, then on the one above, the one below, the second above, and so on.
% The squares of one diagonal share no row or column, so a step marks them all at once.
function int: index_sum(int: step) = n + 1 + if step mod 2 = 0 then -(step div 2) else step div 2 endif;
function int: step_of(int: i, int: j) = 2 * abs(i + j - n - 1) + (i + j > n);

function array[int] of bool: fill(int: step, array[int] of int: row_left, array[int] of int: col_left) =
  if step = 2 * n then []
  else let {
    int: s = index_sum(step);
    array[1..n] of bool: in_row = [
      if s - i in 1..n then row_left[i] > 0 /\ col_left[s - i] > 0 else false endif | i in 1..n];
    array[1..n] of bool: in_col = [if s - j in 1..n then in_row[s - j] else false endif | j in 1..n];
  } in in_row ++ fill(step + 1, [row_left[i] - in_row[i] | i in 1..n], [col_left[j] - in_col[j] | j in 1..n])
  endif;

array[1..2 * n - 1, 1..n] of bool: marked = array2d(1..2 * n - 1, 1..n, fill(1, rows, cols));
array[1..n, 1..n] of var bool: rule_board = array2d(1..n, 1..n, [marked[step_of(i, j), i] | i, j in 1..n]);
var bool: rule_impossible =
  exists(i in 1..n)(sum(rule_board[i, ..]) != rows[i] \/ sum(rule_board[.., i]) != cols[i]);

% Fill a square board so that each row and each column has the given number of marks.
int: n;
array[1..n] of 0..n: rows;
array[1..n] of 0..n: cols;
constraint assert(n >= 1, "a board has at least one row");

array[1..n, 1..n] of var bool: board;

constraint :: "row sums"    forall(i in 1..n)(sum(board[i, ..]) = rows[i]);
constraint :: "column sums" forall(j in 1..n)(sum(board[.., j]) = cols[j]);
solve satisfy;

% Is there an m x n board with the given number of marks in each row and each column?
int: m;
int: n;
array[1..m] of 0..n: rows;
array[1..n] of 0..m: cols;
constraint assert(m >= 1 /\ n >= 1, "a board has at least one row and one column");

array[1..m, 1..n] of var bool: board;

constraint :: "row sums"    forall(i in 1..m)(sum(board[i, ..]) = rows[i]);
constraint :: "column sums" forall(j in 1..n)(sum(board[.., j]) = cols[j]);
solve satisfy;

% Color the squares of a board with holes so that neighbors differ, using as much black as possible.
int: h;
int: w;
array[1..h, 1..w] of bool: board;   % true is a square, false a hole
constraint assert(h >= 1 /\ w >= 1, "a board has at least one row and one column");

enum Color = {Hole, Black, White};
array[1..h, 1..w] of var Color: color;

constraint :: "exactly the squares are colored"
  forall(i in 1..h, j in 1..w)(board[i, j] <-> color[i, j] != Hole);
constraint :: "neighbors in a row differ"
  forall(i in 1..h, j in 1..w - 1)(board[i, j] /\ board[i, j + 1] -> color[i, j] != color[i, j + 1]);
constraint :: "neighbors in a column differ"
  forall(i in 1..h - 1, j in 1..w)(board[i, j] /\ board[i + 1, j] -> color[i, j] != color[i + 1, j]);
solve maximize sum(i in 1..h, j in 1..w)(color[i, j] = Black);

% Choose as many intervals as possible, no two overlapping. An interval excludes its finish,
% so one may start where another finishes.
int: n;
array[1..n] of int: start;
array[1..n] of int: finish;
constraint assert(n >= 1, "there is at least one interval");
constraint forall(i in 1..n)(assert(start[i] < finish[i], "an interval starts before it finishes"));

function bool: overlap(int: i, int: j) = start[i] < finish[j] /\ start[j] < finish[i];
array[1..n] of var bool: take;

constraint :: "no two overlap" forall(i in 1..n, j in i + 1..n)(overlap(i, j) -> not (take[i] /\ take[j]));
solve maximize sum(take);

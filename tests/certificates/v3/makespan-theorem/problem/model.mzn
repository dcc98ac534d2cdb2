% Give each job to one of several identical machines so that the last machine finishes soonest.
int: n;
int: machines;
array[1..n] of int: length;
constraint assert(n >= 1 /\ machines >= 1, "there is at least one job and one machine");
constraint forall(j in 1..n)(assert(length[j] >= 1, "a job's length is positive"));

array[1..n] of var 1..machines: machine;

constraint symmetry_breaking_constraint(forall(j in 1..n)(machine[j] <= j));
solve minimize max(k in 1..machines)(sum(j in 1..n)(length[j] * (machine[j] = k)));

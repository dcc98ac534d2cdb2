% Choose items of the greatest total value whose total weight is within the capacity.
int: n;
int: capacity;
array[1..n] of int: weight;
array[1..n] of int: value;
constraint assert(n >= 1, "there is at least one item");
constraint assert(capacity >= 0, "the capacity is not negative");
constraint forall(i in 1..n)(assert(weight[i] >= 1, "a weight is positive"));
constraint forall(i in 1..n)(assert(value[i] >= 0, "a value is not negative"));

array[1..n] of var bool: take;

constraint :: "the items fit" sum(i in 1..n)(weight[i] * take[i]) <= capacity;
solve maximize sum(i in 1..n)(value[i] * take[i]);

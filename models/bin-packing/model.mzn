% Pack the items into as few bins as possible. The bins in use are numbered from 1.
int: n;
int: capacity;
array[1..n] of int: size;
constraint assert(n >= 1, "there is at least one item");
constraint forall(i in 1..n)(assert(1 <= size[i] /\ size[i] <= capacity, "a size is positive and fits in a bin"));

array[1..n] of var 1..n: bin;

constraint :: "no bin overflows" forall(b in 1..n)(sum(i in 1..n)(size[i] * (bin[i] = b)) <= capacity);
constraint symmetry_breaking_constraint(forall(i in 1..n)(bin[i] <= i));
solve minimize max(bin);

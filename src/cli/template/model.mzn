% Split some items into two heaps so that the heavier heap is as light as possible.

% A parameter without a value is an input.
int: n;
array[1..n] of int: weight;

% An assert on inputs is a precondition: instances that break it are never generated.
constraint forall(i in 1..n)(assert(weight[i] >= 1, "a weight is positive"));

% A variable without a definition is the answer.
array[1..n] of var bool: left;

var int: on_left = sum(i in 1..n)(weight[i] * left[i]);
solve minimize max(on_left, sum(weight) - on_left);

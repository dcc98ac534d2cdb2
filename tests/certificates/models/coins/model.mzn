% Pay an amount with few coins, taking up to three of each kind in change.
array[1..5] of int: coin = [6007, 7001, 7523, 7817, 7919];
array[1..5] of var -3..90000: count;
constraint sum(i in 1..5)(coin[i] * count[i]) in 98765432..98765442;
solve minimize sum(count);

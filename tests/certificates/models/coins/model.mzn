% Pay an amount with few coins, taking up to three of each kind in change.
array[1..8] of int: coin = [1013, 2741, 3571, 5003, 7919, 10007, 14009, 17011];
array[1..8] of var -3..90000: count;
constraint sum(i in 1..8)(coin[i] * count[i]) in 98765432..98765532;
solve minimize sum(count);

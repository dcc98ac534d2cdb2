% Pay an amount with as few coins as possible. Each denomination may be used any number of times.
int: n;
array[1..n] of int: coins;
int: amount;
constraint assert(n >= 1, "there is at least one denomination");
constraint forall(i in 1..n)(assert(coins[i] >= 1, "a coin's value is positive"));
constraint forall(i in 1..n, j in 1..i - 1)(assert(coins[i] != coins[j], "the denominations differ"));
constraint assert(amount >= 0, "the amount is not negative");

array[1..n] of var 0..amount: count;

constraint :: "the coins pay the amount" sum(i in 1..n)(coins[i] * count[i]) = amount;
solve minimize sum(count);

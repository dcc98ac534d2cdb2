int: sites; int: shops;
array[1..sites] of int: rent;
array[1..shops, 1..sites] of int: delivery;
array[1..sites] of var bool: open;
array[1..shops] of var 1..sites: supplier;
var int: total;
constraint forall(s in 1..shops)(open[supplier[s]]);
constraint total = sum(w in 1..sites)(rent[w] * bool2int(open[w])) + sum(s in 1..shops)(delivery[s, supplier[s]]);
solve minimize total;

% Half of a number, rounded down. The remainder is free in a `let`, so no claim shows it.
0..9: k;
var 0..9: half;
constraint let { var 0..1: rest; } in 2 * half + rest = k;
solve satisfy;

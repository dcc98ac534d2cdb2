% Walk the columns from left to right, and cross over in each full one. Only the row in which
% the walk starts is open, and the first column with a single black cell decides it.
array[1..n] of bool: used = [black[1, c] \/ black[2, c] | c in 1..n];
array[1..n] of bool: full = [black[1, c] /\ black[2, c] | c in 1..n];
array[1..n] of bool: begins = [used[c] /\ if c = 1 then true else not used[c - 1] endif | c in 1..n];
array[1..n] of bool: ends = [if c = n then true else not used[c + 1] endif | c in 1..n];

% From the right: must column c be entered on top, to get through the next single cell?
function array[int] of bool: needs(int: c) =
  if c > n then [true]
  else let { array[int] of bool: later = needs(c + 1); } in
    [if full[c] then not later[1] else not black[2, c] endif] ++ later
  endif;
array[1..n + 1] of bool: needs_top = needs(1);

% From the left: is column c entered on top?
function array[int] of bool: walk(int: c, bool: left_on_top) =
  if c > n then []
  else let { bool: top = if begins[c] then needs_top[c] else left_on_top endif; } in
    [top] ++ walk(c + 1, top xor full[c])
  endif;
array[1..n] of bool: enters_top = walk(1, true);

function bool: begins_again(int: c, bool: begun) =
  if c > n then false else (begun /\ begins[c]) \/ begins_again(c + 1, begun \/ used[c]) endif;

function int: first_cell(int: c) =
  let { int: entry = if enters_top[c] then cell(1, c) else cell(2, c) endif; } in
  if c = n then entry elseif used[c] then entry else first_cell(c + 1) endif;

var bool: rule_impossible = begins_again(1, false)
  \/ exists(c in 1..n)(used[c] /\ not if enters_top[c] then black[1, c] else black[2, c] endif);

array[1..outside] of var int: rule_next = [
  if not black[r, c] then cell(r, c)
  elseif full[c] /\ (enters_top[c] <-> r = 1) then cell(3 - r, c)
  elseif ends[c] then outside
  else cell(r, min(c + 1, n)) endif
  | c in 1..n, r in 1..2] ++ [first_cell(1)];

% MiniZinc's operators and functions. An annotation names the interpreter's own operation.
% A call takes the first overload that fits, and its result is fixed when its arguments are.
predicate '/\'(var bool, var bool) :: conjunction;
predicate '\/'(var bool, var bool) :: disjunction;
predicate '->'(var bool, var bool) :: implication;
predicate '<-'(var bool, var bool) :: reverse_implication;
predicate '<->'(var bool, var bool) :: equal;
predicate 'xor'(var bool, var bool) :: unequal;
predicate 'not'(var bool) :: negation;
predicate forall(array[$X] of var opt bool) :: forall;
predicate exists(array[$X] of var opt bool) :: exists;
predicate xorall(array[$X] of var bool: x) = sum(x) mod 2 = 1;
predicate iffall(array[$X] of var bool: x) = sum(x) mod 2 = 0;
predicate clause(array[$X] of var bool: x, array[$X] of var bool: y) = exists(x) \/ not forall(y);

predicate '='(var $T, var $T) :: equal;
predicate '='(array[$X] of var $T, array[$X] of var $T) :: equal;
predicate '!='(var $T, var $T) :: unequal;
predicate '!='(array[$X] of var $T, array[$X] of var $T) :: unequal;
predicate '<'(var $T, var $T) :: less;
predicate '<='(var $T, var $T) :: at_most;
predicate '>'(var $T, var $T) :: greater;
predicate '>='(var $T, var $T) :: at_least;

var int: '+'(var int, var int) :: add;
var int: '-'(var int, var int) :: subtract;
var int: '*'(var int, var int) :: multiply;
var int: 'div'(var int, var int) :: quotient;
var int: 'mod'(var int, var int) :: remainder;
var int: '^'(var int, var int) :: power;
var int: pow(var int, var int) :: power;
var int: '+'(var int) :: identity;
var int: '-'(var int) :: negate;
var int: abs(var int) :: absolute;
var int: bool2int(var bool) :: identity;
array[$X] of var int: bool2int(array[$X] of var bool) :: identity;
var int: sum(array[$X] of var opt int) :: sum;
var int: count(array[$X] of var opt bool) :: sum;
var int: product(array[$X] of var opt int) :: product;
var $$E: min(var $$E, var $$E) :: lesser;
var $$E: max(var $$E, var $$E) :: larger;
var $$E: min(array[$X] of var opt $$E) :: least;
var $$E: max(array[$X] of var opt $$E) :: greatest;
var $$E: min(var set of $$E) :: set_minimum;
var $$E: max(var set of $$E) :: set_maximum;

float: '+'(float, float) :: float_add;
float: '-'(float, float) :: float_subtract;
float: '*'(float, float) :: float_multiply;
float: '/'(float, float) :: float_divide;
float: '^'(float, float) :: float_power;
float: pow(float, float) :: float_power;
float: '+'(float) :: identity;
float: '-'(float: x) = 0.0 - x;
float: abs(float: x) = max(x, -x);
float: int2float(int) :: identity;
float: min(float: a, float: b) = if a <= b then a else b endif;
float: max(float: a, float: b) = if a >= b then a else b endif;
float: min(array[$X] of float: x) = let { array[int] of float: y = array1d(x) } in y[arg_min(y)];
float: max(array[$X] of float: x) = let { array[int] of float: y = array1d(x) } in y[arg_max(y)];
float: sum(array[$X] of float) :: float_sum;
float: sqrt(float) :: square_root;
float: exp(float) :: exponential;
float: ln(float) :: natural_logarithm;
float: log2(float) :: binary_logarithm;
float: log10(float) :: decimal_logarithm;
float: log(float: base, float: x) = ln(x) / ln(base);
int: floor(float) :: floor;
int: ceil(float) :: ceiling;
int: round(float) :: round;

var set of $$E: '..'(var $$E, var $$E) :: range;
var set of $$E: '..<'(var $$E: a, var $$E: b) = a..b - 1;
var set of $$E: '<..'(var $$E: a, var $$E: b) = a + 1..b;
var set of $$E: '<..<'(var $$E: a, var $$E: b) = a + 1..b - 1;
predicate 'in'(var $$E, var set of $$E) :: contains;
predicate 'in'(var $$E: x, array[$X] of var $$E: items) = exists(item in items)(item = x);
predicate 'subset'(var set of $$E, var set of $$E) :: is_subset;
predicate 'superset'(var set of $$E: a, var set of $$E: b) = b subset a;
var set of $$E: 'union'(var set of $$E, var set of $$E) :: union_of_two;
var set of $$E: 'intersect'(var set of $$E, var set of $$E) :: intersection;
var set of $$E: 'diff'(var set of $$E, var set of $$E) :: difference;
var set of $$E: 'symdiff'(var set of $$E: a, var set of $$E: b) = (a diff b) union (b diff a);
var int: card(var set of int) :: cardinality;
array[int] of $$E: set2array(set of $$E) :: members;
var set of $$E: array2set(array[$X] of var $$E: x) = {item | item in x};
var set of $$E: array_union(array[$X] of var set of $$E) :: union_of_all;
var set of $$E: array_intersect(array[$X] of var set of $$E: sets) =
  let { constraint length(sets) > 0 } in {member | member in array_union(sets) where forall(s in sets)(member in s)};

var $$E: to_enum(set of $$E: members, var int: x) = let { var members: member = x } in member;
var $$E: enum_next(set of $$E: members, var $$E: x) = to_enum(members, x + 1);
var $$E: enum_prev(set of $$E: members, var $$E: x) = to_enum(members, x - 1);
var int: enum2int(var int) :: identity;

array[int] of var opt $T: '++'(array[int] of var opt $T, array[int] of var opt $T) :: concatenate;
int: length(array[$X] of var $T) :: length;
array[int] of var $T: array1d(array[$X] of var $T) :: reshape;
array[$$A] of var $T: array1d(set of $$A, array[$X] of var $T) :: reshape;
array[$$A, $$B] of var $T: array2d(set of $$A, set of $$B, array[$X] of var $T) :: reshape;
array[$$A, $$B, $$C] of var $T: array3d(set of $$A, set of $$B, set of $$C, array[$X] of var $T) :: reshape;
array[$$A, $$B, $$C, $$D] of var $T:
  array4d(set of $$A, set of $$B, set of $$C, set of $$D, array[$X] of var $T) :: reshape;
array[$$A, $$B, $$C, $$D, $$E] of var $T:
  array5d(set of $$A, set of $$B, set of $$C, set of $$D, set of $$E, array[$X] of var $T) :: reshape;
array[$$A, $$B, $$C, $$D, $$E, $$F] of var $T:
  array6d(set of $$A, set of $$B, set of $$C, set of $$D, set of $$E, set of $$F, array[$X] of var $T) :: reshape;
% Literals with indices: `[0: a, b]`, `[0: a, 1: b]`, and the heads of a matrix.
array[$$A] of var $T: gainsay_from($$A: first, array[int] of var $T: x) = array1d(first..first + length(x) - 1, x);
array[$$A] of var $T: gainsay_keyed(array[int] of $$A: indices, array[int] of var $T: x) =
  assert(length(indices) = length(x), "only an array has indices: before every item, or just the first",
         array1d(gainsay_span(sort(indices)), sort_by(x, indices)));
set of $$A: gainsay_span(array[int] of $$A: indices) =
  assert(forall(i in 2..length(indices))(indices[i] = indices[i - 1] + 1),
         "the indices of a literal must form a range, each once", min(indices)..max(indices));
set of int: gainsay_index_set(array[$X] of var $T, int) :: index_set;
set of $$A: index_set(array[$$A] of var $T: x) = gainsay_index_set(x, 0);
set of $$A: index_set_1of2(array[$$A, $$B] of var $T: x) = gainsay_index_set(x, 0);
set of $$B: index_set_2of2(array[$$A, $$B] of var $T: x) = gainsay_index_set(x, 1);
set of $$A: index_set_1of3(array[$$A, $$B, $$C] of var $T: x) = gainsay_index_set(x, 0);
set of $$B: index_set_2of3(array[$$A, $$B, $$C] of var $T: x) = gainsay_index_set(x, 1);
set of $$C: index_set_3of3(array[$$A, $$B, $$C] of var $T: x) = gainsay_index_set(x, 2);
set of $$A: index_set_1of4(array[$$A, $$B, $$C, $$D] of var $T: x) = gainsay_index_set(x, 0);
set of $$B: index_set_2of4(array[$$A, $$B, $$C, $$D] of var $T: x) = gainsay_index_set(x, 1);
set of $$C: index_set_3of4(array[$$A, $$B, $$C, $$D] of var $T: x) = gainsay_index_set(x, 2);
set of $$D: index_set_4of4(array[$$A, $$B, $$C, $$D] of var $T: x) = gainsay_index_set(x, 3);
array[$$B] of var $T: row(array[$$A, $$B] of var $T: x, var $$A: i) = x[i, ..];
array[$$A] of var $T: col(array[$$A, $$B] of var $T: x, var $$B: j) = x[.., j];
array[$$A] of var $T: reverse(array[$$A] of var $T: x) =
  let { set of int: places = index_set(x) } in array1d(places, [x[max(places) - i + min(places)] | i in places]);
array[int] of var $T: sort_by(array[int] of var $T, array[int] of var int) :: sort_by;
array[int] of var $T: sort_by(array[int] of var $T, array[int] of float) :: sort_by;
array[int] of var $$E: sort(array[int] of var $$E: x) = sort_by(x, x);
array[int] of float: sort(array[int] of float: x) = sort_by(x, x);
array[int] of var $$A: arg_sort(array[$$A] of var int: x) = sort_by(index_set(x), x);
array[int] of $$A: arg_sort(array[$$A] of float: x) = sort_by(index_set(x), x);
var $$A: arg_max(array[$$A] of var int) :: arg_max;
var $$A: arg_min(array[$$A] of var int) :: arg_min;
$$A: arg_max(array[$$A] of float) :: arg_max;
$$A: arg_min(array[$$A] of float) :: arg_min;

$$E: lb(var $$E) :: lower_bound;
$$E: ub(var $$E) :: upper_bound;
set of $$E: lb(var set of $$E: s) = {member | member in ub(s) where is_fixed(member in s)};
set of $$E: ub(var set of $$E) :: possible_members;
set of $$E: dom(var $$E) :: possible_values;
int: dom_size(var int: x) = card(dom(x));
array[int] of $$E: lb(array[int] of var $$E: x) = array1d(index_set(x), [lb(item) | item in x]);
array[int] of $$E: ub(array[int] of var $$E: x) = array1d(index_set(x), [ub(item) | item in x]);
$$E: lb_array(array[$X] of var $$E: x) = min(item in x)(lb(item));
$$E: ub_array(array[$X] of var $$E: x) = max(item in x)(ub(item));
set of $$E: ub_array(array[$X] of var set of $$E: x) = array_union(s in x)(ub(s));
set of $$E: dom_array(array[$X] of var $$E: x) = array_union(item in x)(dom(item));
set of $$E: dom_bounds_array(array[$X] of var $$E: x) = lb_array(x)..ub_array(x);
$T: fix(var $T) :: fix;
array[$X] of $T: fix(array[$X] of var $T) :: fix;
test is_fixed(var $T) :: is_fixed;
test is_fixed(array[$X] of var $T) :: is_fixed;
test gainsay_never_negative(array[$X] of var int) :: never_negative;

predicate assert(var bool, string) :: assert;
var $T: assert(var bool, string, var $T) :: assert;
array[$X] of var $T: assert(var bool, string, array[$X] of var $T) :: assert;
predicate trace(string) :: dropped;
var $T: trace(string, var $T) :: transparent;
array[$X] of var $T: trace(string, array[$X] of var $T) :: transparent;
predicate trace_stdout(string) :: dropped;
var $T: trace_stdout(string, var $T) :: transparent;
var $T: trace_exp(var $T) :: transparent;
array[$X] of var $T: trace_exp(array[$X] of var $T) :: transparent;
predicate symmetry_breaking_constraint(var bool) :: dropped;
predicate redundant_constraint(var bool) :: transparent;
predicate implied_constraint(var bool) :: transparent;

string: '++'(string: a, string: b) = concat([a, b]);
string: join(string, array[$X] of string) :: join;
string: concat(array[$X] of string: parts) = join("", parts);
string: show(var $T) :: show;
string: show(array[$X] of var $T) :: show;
string: show_int(int, var int: x) = show(x);
string: format(var $T) :: show;

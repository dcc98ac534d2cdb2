//! Random small models, grown from templates that between them use the whole language.
//!
//! A hole is `#B`, `#I`, `#S` or `#A` for a Boolean, an integer, a set or a list of three that may
//! use variables, and `#Q`, `#P` or `#T` for a Boolean, an integer or a set on inputs alone.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::ir::{Cells, Domain, Field, IndexRange};

pub const INPUTS: &str = "-1..2: p; array[1..3] of 0..2: w; set of 1..3: t;
enum E = {Red, Green, Blue};
array[0..1, 1..2] of int: grid = array2d(0..1, 1..2, [2, 0, 1, 3]);
function var int: twice(var 0..2: v) = 2 * v;
function var int: triangle(int: k, var int: v) = if k <= 0 then v else k + triangle(k - 1, v) endif;
predicate near(var int: u, var int: v) = abs(u - v) <= 1;
";
pub const VARIABLES: &str =
    "var -1..2: x; array[1..3] of var 1..3: a; var bool: b; var set of 1..2: s;\n";

const BOOLEANS: &str = r"b ; x < a[2] ; a[1] = a[3] ;; #Q ; #I = #I ; #I != #I ; #I < #I ; #I <= #I ; #I > #I ; #I >= #I
    ; #B /\ #B ; #B \/ #B ; #B -> #B ; #B <- #B ; #B <-> #B ; #B xor #B ; not #B ; #B < #B
    ; forall(i in #T)(a[i] > #P) ; exists(i in 1..3 where #B)(a[i] = #I) ; forall(i in s)(a[i] != #I)
    ; forall(i, j in 1..3 where i < j /\ w[i] > 0)(a[i] <= a[j]) ; exists(i in 0..2, j in 1..w[i])(a[i] = j)
    ; xorall([#B, #B, #B]) ; iffall([#B, #B]) ; clause([#B], [#B, #B]) ; [#B, #B][#I] ; near(#I, #I)
    ; if #B then #B else #B endif ; if #Q then #B elseif #B then #B else #B endif
    ; let { var 0..2: y = #I } in y > 0 ; let { int: k = #P, constraint #B } in x < k
    ; #I in #S ; #S subset #S ; #S superset #S ; #S = #S ; #S != #S ; a = #A
    ; to_enum(E, #I) < Blue ; enum_next(E, to_enum(E, a[1])) = Blue ; enum_prev(E, to_enum(E, a[2])) = Red
    ; redundant_constraint(#B)";
const GLOBALS: &str = r"alldifferent(#A) ; all_different(#A) ; alldifferent_except_0(#A) ; all_equal(#A)
    ; increasing(#A) ; decreasing(#A) ; strictly_increasing(#A) ; strictly_decreasing(#A)
    ; count(#A, #I) = 1 ; count_eq(#A, 2, x) ; count_neq(#A, 2, x) ; count_leq(#A, 2, x) ; count_geq(#A, 2, x)
    ; count_lt(#A, 2, x) ; count_gt(#A, 2, x) ; at_most(1, #A, 2) ; at_least(2, #A, 1) ; exactly(1, #A, 3)
    ; among(x, #A, {1, 3}) ; nvalue(x, #A) ; member(#A, #I) ; element(x, #A, 2) ; maximum(x, #A) ; minimum(x, #A)
    ; global_cardinality(#A, [1, 2], [x, 1]) ; global_cardinality_closed(#A, [1, 3], [x, 1])
    ; global_cardinality_low_up(#A, [1, 2], [0, 1], [1, 2]) ; global_cardinality_low_up_closed(#A, [1, 2], [0, 1], [1, 2])
    ; cumulative(#A, [1, 2, 2], [a[3], 1, 2], 3) ; cumulative(#A, w, [1, 1, 2], x + 1)
    ; disjunctive(#A, [1, x + 1, 0]) ; disjunctive_strict(#A, [1, x + 1, 0]) ; diffn(a, [x, 0, 1], [1, 2, 1], [2, 1, 1])
    ; regular(#A, 2, 3, [| 1, 2, 0 | 2, 1, 1 |], 1, {2}) ; table(#A, [| 1, 2, 3 | 2, 2, 1 | 0, 1, 1 |])
    ; inverse(#A, #A) ; lex_less(#A, #A) ; lex_lesseq(#A, #A) ; lex_greater(#A, [x, 2]) ; lex_greatereq([2, x], #A)
    ; circuit(#A) ; subcircuit(#A) ; value_precede(1, 2, #A) ; value_precede_chain([3, 1, 2], #A) ; seq_precede_chain(#A)
    ; sliding_sum(3, 4, 2, #A) ; partition_set([s, {a[1]}, {3}], 1..3) ; all_disjoint([s, {a[1]}, {x}]) ; disjoint(s, t)
    ; bin_packing(2, a, w) ; bin_packing_capa([1, 3], a, w) ; bin_packing_load([x, 2, 1], a, [1, 1, 2])
    ; knapsack([1, 2], [2, 1], [x, a[1]], a[2] + 2, a[3] + 1) ; sort(a, [1, x, a[2]])
    ; distribute([x, 1], [#I, 2], #A) ; distribute([1, #I], #A)[2] = x ; bin_packing_load(a, [1, 1, 2])[2] = x + 1
    ; network_flow([| 1, 2 | 2, 3 | 1, 3 |], [3, 0, -3], #A) ; network_flow_cost([| 1, 2 | 2, 1 | 1, 2 |], [1, -1], [1, 0, -1], a, x)
    ; global_cardinality_closed(#A, [1, 1, 2], [2, 2, 0], [3, 3, 3]) ; [2: x, 0: #I, 1: 2][a[1]] = 2 ; [0: x, #I, 2][a[1]] = 2
    ; [| 0: 1: | 2: x, 1 | 3: #I, 2 |][a[1], x] = 2";
const INTEGERS: &str = r"x ; a[1] ; a[2] ; a[3] ; p ; 1 ; 2 ;; #P ; #I + #I ; #I - #I ; #I * #I ; #I div #I ; #I mod #I ; -#I
    ; abs(#I) ; pow(#I, 2) ; pow(2, a[1]) ; min(#I, #I) ; max(#I, #I) ; min(#A) ; max(#A) ; sum(#A) ; product(#A)
    ; bool2int(#B) ; #B + #B ; a[#I] ; w[#I] ; grid[#I, #I] ; sum(grid[.., 2]) - x ; sum(a[2..3]) ; row(grid, 1)[#I]
    ; col(grid, 1)[#I] ; array1d(0..2, #A)[#I] ; (a ++ [x])[#I] ; reverse(#A)[#I] ; arg_max(#A) ; arg_min(#A)
    ; sum(i in 1..3 where #B)(a[i]) ; sum(i in s)(w[i]) ; sum(i in #T)(i * x) ; count(i in 1..3)(a[i] > #I)
    ; max(i in 1..3 where w[i] > 0)(a[i]) ; product(i in t)(a[i]) ; card(#S) ; twice(#I) ; triangle(2, #I)
    ; if #B then #I else #I endif ; if #Q then #I else #I endif ; let { var int: y = #I } in y * y";
const SETS: &str = r"s ; t ;; #T ; #S union #S ; #S intersect #S ; #S diff #S ; #S symdiff #S ; {a[1], x}
    ; {i | i in 1..3 where a[i] > 1} ; array_union([s, #S]) ; [s, {2}][a[1]] ; if #B then s else {3} endif";
const LISTS: &str = r"a ; [a[2], a[3], a[1]] ; [x, a[1], a[2]] ;; [#I, #I, #I] ; [v - 1 | v in a] ; [a[i] + w[i] | i in index_set(a)]";
const TESTS: &str = r"p > 0 ; w[1] < w[2] ;; #P = #P ; #P < #P ; #P in #T ; #Q /\ #Q ; #Q \/ #Q ; not #Q
    ; exists(i in #T)(w[i] = #P) ; #T subset #T ; #T < #T ; p / 2 < 0.75";
const PARAMETERS: &str = r"p ; w[1] ; w[3] ; 0 ; 2 ;; #P + #P ; #P - #P ; #P div #P ; #P mod #P ; w[#P] ; card(#T) ; min(#T) ; max(#T)
    ; sum(i in #T)(i) ; length([i | i in t]) ; sort(w)[2] ; sort_by([3, 1, 2], w)[1] ; arg_sort(w)[1] ; arg_max(w)
    ; lb(x) ; ub(a[1]) ; card(dom(x)) ; fix(#P) ; ceil(#P / 2) ; floor(sqrt(2.0) * #P) ; round(#P * 0.5)
    ; if #Q then #P else #P endif ; let { 0..1: k = #P } in k ; triangle(p, 0) ; set2array(t)[1]";
const FIXED_SETS: &str = r"t ; 1..2 ; {1, 3} ;; #P..#P ; {#P, #P} ; #T union #T ; #T diff #T ; #T intersect #T
    ; {w[i] | i in 1..3 where #Q} ; index_set_1of2(grid)";

/// The leaves of a kind of hole, and its other templates.
fn templates(hole: char) -> (Vec<&'static str>, Vec<&'static str>) {
    let table = match hole {
        'B' => BOOLEANS,
        'I' => INTEGERS,
        'S' => SETS,
        'A' => LISTS,
        'Q' => TESTS,
        'P' => PARAMETERS,
        _ => FIXED_SETS,
    };
    let (leaves, others) = table.split_once(";;").unwrap();
    (split(leaves), split(others))
}

fn split(table: &str) -> Vec<&str> {
    table.split(';').map(str::trim).collect()
}

/// Fills the holes of `template` with expressions at most `depth` templates deep.
pub fn grow(template: &str, depth: u32, rng: &mut ChaCha8Rng) -> String {
    let mut pieces = template.split('#');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (leaves, others) = templates(piece.chars().next().unwrap());
        let pool = if depth == 0 || rng.random_ratio(1, 4) {
            leaves
        } else {
            others
        };
        let chosen = *pool.choose(rng).unwrap();
        text += &format!(
            "({}){}",
            grow(chosen, depth.saturating_sub(1), rng),
            &piece[1..]
        );
    }
    text
}

/// For each template, a Boolean that is built on it.
pub fn features() -> Vec<String> {
    let uses = [
        ('B', "@"),
        ('I', "(@) <= x"),
        ('S', "x in (@)"),
        ('A', "(@)[2] = x"),
        ('Q', "b = (@)"),
        ('P', "(@) <= x"),
        ('T', "x in (@)"),
    ];
    let plain = uses.iter().flat_map(|(hole, usage)| {
        templates(*hole)
            .1
            .into_iter()
            .map(|template| usage.replace('@', template))
    });
    plain
        .chain(split(GLOBALS).into_iter().map(str::to_owned))
        .collect()
}

pub const WEIGHTS: [IndexRange; 1] = [IndexRange { low: 1, high: 3 }];

/// The domain of the cells of each of [`INPUTS`].
pub fn domains() -> [Domain; 3] {
    [Domain::range(-1, 2), Domain::range(0, 2), Domain::boolean()]
}

pub fn instance(rng: &mut ChaCha8Rng) -> Vec<Field> {
    let p = rng.random_range(-1..=2);
    let mut three = |high| Cells::Ints((0..3).map(|_| rng.random_range(0..=high)).collect());
    let w = Field::array(WEIGHTS.to_vec(), three(2));
    let t = Field {
        universe: Some(WEIGHTS[0]),
        ..Field::array(Vec::new(), three(1))
    };
    vec![Field::scalar(p), w, t]
}

% Global constraints. None makes a variable, so each means the same under a negation.
% Those that only restate a partial function are marked: in a rule they crash where it would.
predicate all_different(array[$X] of var int) :: all_different;
predicate all_different(array[$X] of var set of int: sets) =
  let { array[int] of var set of int: s = array1d(sets) } in forall(i in 1..length(s), j in 1..i - 1)(s[i] != s[j]);
predicate alldifferent(array[$X] of var int) :: all_different;
predicate alldifferent(array[$X] of var set of int: sets) = all_different(sets);
predicate all_different_except(array[$X] of var int: items, set of int: free) =
  let { array[int] of var int: x = array1d(items) } in
  forall(i in 1..length(x), j in 1..i - 1)(x[i] in free \/ x[i] != x[j]);
predicate alldifferent_except(array[$X] of var int: x, set of int: free) = all_different_except(x, free);
predicate all_different(array[$X] of var int: x, set of int: free) =
  if free = {} then all_different(x) else all_different_except(x, free) endif;
predicate alldifferent(array[$X] of var int: x, set of int: free) = all_different(x, free);
predicate all_different_except_0(array[$X] of var int: x) = all_different_except(x, {0});
predicate alldifferent_except_0(array[$X] of var int: x) = all_different_except(x, {0});
predicate symmetric_all_different(array[int] of var int: x) = inverse(x, x);
var int: nvalue(array[$X] of var int: items) =
  let { array[int] of var int: x = array1d(items) } in count(i in 1..length(x))(forall(j in 1..i - 1)(x[j] != x[i]));
predicate nvalue(var int: n, array[$X] of var int: x) = n = nvalue(x);

predicate gainsay_ascends(array[int] of var int: x, int: step) = forall(i in 2..length(x))(x[i - 1] + step <= x[i]);
predicate increasing(array[$X] of var int: x) = gainsay_ascends(array1d(x), 0);
predicate strictly_increasing(array[$X] of var int: x) = gainsay_ascends(array1d(x), 1);
predicate decreasing(array[$X] of var int: x) = increasing(reverse(array1d(x)));
predicate strictly_decreasing(array[$X] of var int: x) = strictly_increasing(reverse(array1d(x)));
predicate all_equal(array[$X] of var $T: x) = forall(item in x)(item = array1d(x)[1]);
predicate sort(array[int] of var int: x, array[int] of var int: y) = array1d(y) = sort(x);

predicate lex_less(array[$X] of var int, array[$X] of var int) :: lex_less;
predicate lex_greater(array[$X] of var int: x, array[$X] of var int: y) = lex_less(y, x);
predicate lex_lesseq(array[$X] of var int: x, array[$X] of var int: y) = not lex_less(y, x);
predicate lex_greatereq(array[$X] of var int: x, array[$X] of var int: y) = not lex_less(x, y);
predicate lex2(array[int, int] of var int: x) =
  forall(i in index_set_1of2(x) where i > min(index_set_1of2(x)))(lex_lesseq(x[i - 1, ..], x[i, ..])) /\
  forall(j in index_set_2of2(x) where j > min(index_set_2of2(x)))(lex_lesseq(x[.., j - 1], x[.., j]));

predicate gainsay_precedes(var int: s, var int: t, array[int] of var int: x, int: i, var bool: seen) =
  i > length(x) \/ ((seen \/ x[i] != t) /\ gainsay_precedes(s, t, x, i + 1, seen \/ x[i] = s));
predicate value_precede(int: s, int: t, array[int] of var int: x) = gainsay_precedes(s, t, array1d(x), 1, false);
predicate value_precede_chain(array[int] of int: chain, array[int] of var int: x) =
  let { array[int] of int: c = array1d(chain) } in forall(i in 2..length(c))(value_precede(c[i - 1], c[i], x));
predicate gainsay_grows_by_ones(array[int] of var int: x, int: i, var int: high) =
  i > length(x) \/ (x[i] <= high + 1 /\ gainsay_grows_by_ones(x, i + 1, max(high, x[i])));
predicate seq_precede_chain(array[int] of var int: x) = gainsay_grows_by_ones(array1d(x), 1, 0);

var int: count(array[$X] of var int: x, var int: y) = sum(item in x)(item = y);
predicate count(array[$X] of var int: x, var int: y, var int: c) = c = count(x, y);
var int: count_eq(array[$X] of var int: x, var int: y) = count(x, y);
predicate count_eq(array[$X] of var int: x, var int: y, var int: c) = c = count(x, y);
predicate count_neq(array[$X] of var int: x, var int: y, var int: c) = c != count(x, y);
predicate count_leq(array[$X] of var int: x, var int: y, var int: c) = c <= count(x, y);
predicate count_geq(array[$X] of var int: x, var int: y, var int: c) = c >= count(x, y);
predicate count_lt(array[$X] of var int: x, var int: y, var int: c) = c < count(x, y);
predicate count_gt(array[$X] of var int: x, var int: y, var int: c) = c > count(x, y);
predicate at_most(int: n, array[$X] of var int: x, int: v) = count(x, v) <= n;
predicate at_least(int: n, array[$X] of var int: x, int: v) = count(x, v) >= n;
predicate exactly(int: n, array[$X] of var int: x, int: v) = count(x, v) = n;
var int: among(array[$X] of var int: x, set of int: values) = sum(item in x)(item in values);
predicate among(var int: n, array[$X] of var int: x, set of int: values) = n = among(x, values);

array[$$A] of var int: global_cardinality(array[$X] of var int: x, array[$$A] of int: cover) =
  array1d(index_set(cover), [count(x, value) | value in cover]);
predicate global_cardinality(array[$X] of var int: x, array[int] of int: cover, array[int] of var int: counts) =
  counts = global_cardinality(x, cover) /\ (all_different(cover) \/ sum(counts) <= length(x));
predicate global_cardinality(array[$X] of var int: x, array[int] of int: cover,
                             array[int] of int: low, array[int] of int: high) =
  assert(index_set(cover) = index_set(low) /\ index_set(cover) = index_set(high),
         "the cover and its bounds must have the same index set",
         forall(i in index_set(cover))(count(x, cover[i]) in low[i]..high[i]));
predicate global_cardinality_closed(array[$X] of var int: x, array[int] of int: cover, array[int] of var int: counts) =
  global_cardinality(x, cover, counts) /\ forall(item in x)(item in cover);
predicate global_cardinality_closed(array[$X] of var int: x, array[int] of int: cover,
                                    array[int] of int: low, array[int] of int: high) =
  global_cardinality(x, cover, low, high) /\ forall(item in x)(item in cover) /\
  (all_different(cover) \/ sum(low) <= length(x));
predicate global_cardinality_low_up(array[$X] of var int: x, array[int] of int: cover,
                                    array[int] of int: low, array[int] of int: high) =
  global_cardinality(x, cover, low, high);
predicate global_cardinality_low_up_closed(array[$X] of var int: x, array[int] of int: cover,
                                           array[int] of int: low, array[int] of int: high) =
  global_cardinality_closed(x, cover, low, high);
array[$$A] of var int: distribute(array[$$A] of var int: values, array[$X] of var int: x) =
  array1d(index_set(values), [count(x, value) | value in values]);
predicate distribute(array[int] of var int: counts, array[int] of var int: values, array[$X] of var int: x) =
  counts = distribute(values, x);
predicate sliding_sum(int: low, int: high, int: width, array[int] of var int: items) =
  let { array[int] of var int: x = array1d(items) } in
  forall(i in 0..length(x) - width)(sum(j in 1..width)(x[i + j]) in low..high);

predicate member(array[int] of var $T: x, var $T: y) = exists(item in x)(item = y);
predicate member(var set of int: s, var int: y) = y in s;
predicate element(var int: i, array[int] of var $T: x, var $T: y) :: partial = y = x[i];
predicate maximum(var int: m, array[int] of var int: x) :: partial = m = max(x);
predicate minimum(var int: m, array[int] of var int: x) :: partial = m = min(x);
predicate maximum_arg(array[int] of var int: x, var int: i) :: partial = i = arg_max(x);
predicate minimum_arg(array[int] of var int: x, var int: i) :: partial = i = arg_min(x);

predicate table(array[int] of var int: x, array[int, int] of int: rows) =
  assert(length(rows) = 0 \/ card(index_set_2of2(rows)) = length(x), "the table needs one column for each variable",
         exists(i in index_set_1of2(rows))(array1d(x) = array1d(rows[i, ..])));

% State 0 has failed for good.
predicate gainsay_accepts(array[int] of var int: x, array[int, int] of int: next, set of int: final,
                          int: i, var int: state) =
  if i > length(x) then state > 0 /\ state in final
  else gainsay_accepts(x, next, final, i + 1, if next[state, x[i]] > 0 then next[state, x[i]] else 0 endif) endif;
% The same by halves, for a word that is too long to recurse along.
var int: gainsay_state_after(array[int] of var int: x, array[int, int] of int: next, int: first, int: last, var int: state) =
  if first = last then if next[state, x[first]] > 0 then next[state, x[first]] else 0 endif
  else gainsay_state_after(x, next, (first + last) div 2 + 1, last,
                           gainsay_state_after(x, next, first, (first + last) div 2, state)) endif;
predicate regular(array[int] of var int: x, int: states, set of int: symbols, array[int, int] of int: next,
                  int: start, set of int: final) =
  assert(index_set_1of2(next) = 1..states /\ index_set_2of2(next) = symbols /\ start in 1..states /\
         final subset 1..states /\ forall(state in next)(state in 0..states),
         "the transitions, the start and the final states must agree with the numbers of states and symbols",
         if length(x) < 25000 then gainsay_accepts(array1d(x), next, final, 1, start)
         else gainsay_state_after(array1d(x), next, 1, length(x), start) in final endif);
predicate regular(array[int] of var int: x, int: states, int: symbols, array[int, int] of int: next,
                  int: start, set of int: final) = regular(x, states, 1..symbols, next, start, final);

predicate inverse(array[int] of var int: f, array[int] of var int: g) =
  length(f) = length(g) /\ forall(j in f)(j in index_set(g)) /\ forall(i in g)(i in index_set(f)) /\
  forall(i in index_set(f), j in index_set(g))(f[i] = j <-> g[j] = i);
predicate subcircuit(array[int] of var int) :: subcircuit;
predicate circuit(array[int] of var int: x) = subcircuit(x) /\ (length(x) = 0 \/ forall(i in index_set(x))(x[i] != i));

% What leaves a node, less what enters it, is its balance.
predicate network_flow(array[int, 1..2] of int: arc, array[int] of int: balance, array[int] of var int: flow) =
  assert(index_set_1of2(arc) = index_set(flow) /\ forall(end in arc)(end in index_set(balance)),
         "each arc needs a flow, and each of its ends a balance",
         forall(node in index_set(balance))(sum(a in index_set(flow) where arc[a, 1] = node)(flow[a]) -
                                            sum(a in index_set(flow) where arc[a, 2] = node)(flow[a]) = balance[node]));
predicate network_flow_cost(array[int, 1..2] of int: arc, array[int] of int: balance, array[int] of int: weight,
                            array[int] of var int: flow, var int: cost) =
  assert(index_set(weight) = index_set(flow), "each arc needs a weight",
         network_flow(arc, balance, flow) /\ cost = sum(a in index_set(flow))(weight[a] * flow[a]));

predicate disjoint(var set of int: a, var set of int: b) = a intersect b = {};
predicate all_disjoint(array[$X] of var set of int: sets) =
  let { array[int] of var set of int: s = array1d(sets) } in forall(i in 1..length(s), j in 1..i - 1)(disjoint(s[i], s[j]));
predicate partition_set(array[$X] of var set of int: sets, set of int: universe) =
  all_disjoint(sets) /\ array_union(sets) = universe;
predicate link_set_to_booleans(var set of int: s, array[int] of var bool: b) = s = {i | i in index_set(b) where b[i]};
predicate int_set_channel(array[int] of var int: x, array[int] of var set of int: y) =
  forall(j in x)(j in index_set(y)) /\ forall(j in index_set(y))(y[j] = {i | i in index_set(x) where x[i] = j});

% The load is greatest when some task starts.
predicate cumulative(array[int] of var int: s, array[int] of var int: d, array[int] of var int: r, var int: b) =
  assert(index_set(s) = index_set(d) /\ index_set(s) = index_set(r), "the three arrays must have the same index set",
  assert(gainsay_never_negative(d ++ r), "durations and demands must not be negative",
         forall(j in index_set(s))(b >= sum(i in index_set(s) where s[i] <= s[j] /\ s[j] < s[i] + d[i])(r[i]))));
predicate gainsay_apart(array[int] of var int: s, array[int] of var int: d, int: i, int: j) =
  s[i] + d[i] <= s[j] \/ s[j] + d[j] <= s[i];
predicate disjunctive(array[int] of var int: s, array[int] of var int: d) =
  assert(index_set(s) = index_set(d), "the two arrays must have the same index set",
         forall(span in d)(span >= 0) /\
         forall(i, j in index_set(s) where i < j)(d[i] = 0 \/ d[j] = 0 \/ gainsay_apart(s, d, i, j)));
predicate disjunctive_strict(array[int] of var int: s, array[int] of var int: d) =
  assert(index_set(s) = index_set(d), "the two arrays must have the same index set",
         forall(span in d)(span >= 0) /\ forall(i, j in index_set(s) where i < j)(gainsay_apart(s, d, i, j)));
predicate diffn(array[int] of var int: x, array[int] of var int: y, array[int] of var int: dx, array[int] of var int: dy) =
  assert(index_set(x) = index_set(y) /\ index_set(x) = index_set(dx) /\ index_set(x) = index_set(dy),
         "the four arrays must have the same index set",
         forall(i, j in index_set(x) where i < j)(gainsay_apart(x, dx, i, j) \/ gainsay_apart(y, dy, i, j)));

var int: gainsay_load(array[int] of var int: bin, array[int] of int: w, var int: b) =
  assert(index_set(bin) = index_set(w) /\ gainsay_never_negative(w),
         "each item needs a bin and a weight that is not negative", sum(i in index_set(bin) where bin[i] = b)(w[i]));
predicate bin_packing_load(array[int] of var int: load, array[int] of var int: bin, array[int] of int: w) =
  forall(b in bin)(b in index_set(load)) /\ forall(b in index_set(load))(load[b] = gainsay_load(bin, w, b));
array[$$B] of var int: bin_packing_load(array[int] of var $$B: bin, array[int] of int: w) =
  if length(bin) = 0 then []
  else array1d(dom_bounds_array(bin), [gainsay_load(bin, w, b) | b in dom_bounds_array(bin)]) endif;
predicate bin_packing_capa(array[int] of int: capacity, array[int] of var int: bin, array[int] of int: w) =
  forall(b in bin)(b in index_set(capacity)) /\ forall(b in index_set(capacity))(gainsay_load(bin, w, b) <= capacity[b]);
predicate bin_packing(int: capacity, array[int] of var int: bin, array[int] of int: w) =
  forall(b in bin)(gainsay_load(bin, w, b) <= capacity);
predicate knapsack(array[int] of int: w, array[int] of int: p, array[int] of var int: x, var int: weight, var int: profit) =
  assert(index_set(w) = index_set(p) /\ index_set(w) = index_set(x) /\ gainsay_never_negative(w ++ p),
         "each item needs a weight and a profit that are not negative",
         forall(copies in x)(copies >= 0) /\ weight = sum(i in index_set(x))(w[i] * x[i]) /\
         profit = sum(i in index_set(x))(p[i] * x[i]));

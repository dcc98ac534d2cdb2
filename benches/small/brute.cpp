// What a contestant would write for each problem here: try every answer, with at most the
// obvious pruning. Usage: brute PROBLEM < cases
#include <algorithm>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

using Number = long long;
using List = std::vector<Number>;
const Number NONE = 1LL << 62;

static Number number() {
    Number x = 0;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static List numbers(int count) {
    List xs(count);
    for (Number &x : xs) x = number();
    return xs;
}

// The least cost of any order of 0..n-1.
template <class Cost> static Number best_order(int n, Cost cost) {
    List order(n);
    std::iota(order.begin(), order.end(), 0);
    Number best = NONE;
    do best = std::min(best, cost(order));
    while (std::next_permutation(order.begin(), order.end()));
    return best;
}

static Number spread(const List &length, size_t job, List &load) {
    if (job == length.size()) return *std::max_element(load.begin(), load.end());
    Number best = NONE;
    for (Number &one : load) {
        one += length[job];
        best = std::min(best, spread(length, job + 1, load));
        one -= length[job];
    }
    return best;
}

static Number makespan() {
    int n = number();
    List load(number());
    return spread(numbers(n), 0, load);
}

static Number pack(const List &size, size_t item, List &room, int used) {
    if (item == size.size()) return used;
    Number best = NONE;
    for (int bin = 0; bin <= used; bin++) {
        if (room[bin] < size[item]) continue;
        room[bin] -= size[item];
        best = std::min(best, pack(size, item + 1, room, std::max(used, bin + 1)));
        room[bin] += size[item];
    }
    return best;
}

static Number bin_packing() {
    int n = number();
    List room(n, number());
    return pack(numbers(n), 0, room, 0);
}

static Number knapsack() {
    int n = number();
    Number capacity = number(), best = 0;
    List weight = numbers(n), value = numbers(n);
    for (int taken = 0; taken < 1 << n; taken++) {
        Number load = 0, worth = 0;
        for (int i = 0; i < n; i++)
            if (taken >> i & 1) load += weight[i], worth += value[i];
        if (load <= capacity) best = std::max(best, worth);
    }
    return best;
}

static Number tsp() {
    int n = number();
    List distance = numbers(n * n);
    return best_order(n, [&](const List &tour) {
        Number total = distance[tour[n - 1] * n + tour[0]];
        for (int i = 1; i < n; i++) total += distance[tour[i - 1] * n + tour[i]];
        return total;
    });
}

static Number vertex_cover() {
    int n = number(), m = number(), best = n;
    List u = numbers(m), v = numbers(m);
    for (int taken = 0; taken < 1 << n; taken++) {
        int e = 0;
        while (e < m && (taken >> (u[e] - 1) | taken >> (v[e] - 1)) & 1) e++;
        if (e == m) best = std::min(best, __builtin_popcount(taken));
    }
    return best;
}

static Number completion_time() {
    int n = number();
    List length = numbers(n), weight = numbers(n);
    return best_order(n, [&](const List &order) {
        Number time = 0, total = 0;
        for (Number job : order) total += weight[job] * (time += length[job]);
        return total;
    });
}

static Number max_cut() {
    int n = number(), m = number();
    List from = numbers(m), to = numbers(m), weight = numbers(m);
    Number best = 0;
    for (int side = 0; side < 1 << n; side++) {
        Number cut = 0;
        for (int e = 0; e < m; e++)
            if ((side >> (from[e] - 1) ^ side >> (to[e] - 1)) & 1) cut += weight[e];
        best = std::max(best, cut);
    }
    return best;
}

static Number flow_shop() {
    int n = number(), m = number();
    List time = numbers(n * m), finish(m);
    return best_order(n, [&](const List &order) {
        std::fill(finish.begin(), finish.end(), 0);
        for (Number job : order)
            for (int k = 0; k < m; k++)
                finish[k] = std::max(finish[k], k ? finish[k - 1] : 0) + time[job * m + k];
        return finish[m - 1];
    });
}

static Number warehouses() {
    int sites = number(), shops = number();
    List rent = numbers(sites), delivery = numbers(shops * sites);
    Number best = NONE;
    for (int open = 1; open < 1 << sites; open++) {
        Number total = 0;
        for (int w = 0; w < sites; w++)
            if (open >> w & 1) total += rent[w];
        for (int s = 0; s < shops; s++) {
            Number cheapest = NONE;
            for (int w = 0; w < sites; w++)
                if (open >> w & 1) cheapest = std::min(cheapest, delivery[s * sites + w]);
            total += cheapest;
        }
        best = std::min(best, total);
    }
    return best;
}

static Number rising() {
    int n = number(), best = 0;
    List a = numbers(n);
    for (int kept = 0; kept < 1 << n; kept++) {
        Number last = -NONE;
        int i = 0;
        for (; i < n; i++) {
            if (!(kept >> i & 1)) continue;
            if (a[i] <= last) break;
            last = a[i];
        }
        if (i == n) best = std::max(best, __builtin_popcount(kept));
    }
    return best;
}

int main(int count, char **arguments) {
    const std::map<std::string, Number (*)()> problems = {
        {"makespan", makespan},         {"bin-packing", bin_packing},
        {"knapsack", knapsack},         {"tsp", tsp},
        {"vertex-cover", vertex_cover}, {"completion-time", completion_time},
        {"max-cut", max_cut},           {"flow-shop", flow_shop},
        {"warehouses", warehouses},     {"rising", rising},
    };
    if (count != 2 || !problems.count(arguments[1])) return 2;
    auto solve = problems.at(arguments[1]);
    for (Number cases = number(); cases > 0; cases--) printf("%lld\n", solve());
}

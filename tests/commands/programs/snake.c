/* Decides snakes. Define WIDE, FORGETFUL or CRASHES to plant a bug. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char top[501], bottom[501];
static int ended;

static int is_snake(int n) {
    int last_row = -1, full = 0, started = 0;
#ifdef CRASHES
    if (!strcmp(top, "#####") && !strcmp(bottom, ".####")) abort();
#endif
#ifndef FORGETFUL
    ended = 0;
#endif
    for (int c = 0; c < n; c++) {
        int black = (top[c] == '#') + (bottom[c] == '#'), row = bottom[c] == '#';
        if (black == 0) {
            ended |= started;
            continue;
        }
        if (ended) return 0;
        started = 1;
        if (black == 2) {
            full++;
            continue;
        }
        if (last_row >= 0 && full % 2 != (row != last_row)) return 0;
        last_row = row;
        full = 0;
    }
#ifdef WIDE
    if (n > 40) return 0;
#endif
    return 1;
}

int main(void) {
    int cases, n;
    if (scanf("%d", &cases) != 1) return 1;
    while (cases-- && scanf("%d %500s %500s", &n, top, bottom) == 3) puts(is_snake(n) ? "yes" : "no");
}

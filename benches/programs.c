/* The small programs that compare.py needs, chosen by -DSNAKE, -DMARGINS, -DBRUTE or -DGENERATOR. */
#include <stdio.h>
#include <stdlib.h>

#ifdef SNAKE
static char top[1024], bottom[1024];

static int is_snake(int n) {
    int row = 0, started = 0, ended = 0;
    for (int j = 0; j < n; j++) {
        int column = (top[j] == '#') + 2 * (bottom[j] == '#');
        if (column == 0) {
            ended = started;
        } else if (ended || (column != 3 && row != 0 && row != column)) {
            return 0;
        } else {
            started = 1;
            row = column != 3 ? column : row == 0 ? 0 : 3 - row;
        }
    }
    return 1;
}

int main(void) {
    int cases = 0, n = 0;
    if (scanf("%d", &cases) != 1) return 1;
    while (cases-- > 0 && scanf("%d %1000s %1000s", &n, top, bottom) == 3) puts(is_snake(n) ? "yes" : "no");
    return 0;
}

#elif defined(GENERATOR)
int main(int argc, char **argv) {
    srand(argc > 1 ? (unsigned)atoi(argv[1]) : 1);
    puts("3");
    for (int i = 0; i < 6; i++) printf("%d%c", rand() % 4, i % 3 == 2 ? '\n' : ' ');
    return 0;
}

#else
static int n, rows[64], cols[64];
static char board[64][65];

#ifdef BRUTE
static int fill(int cell) {
    if (cell == n * n) {
        for (int i = 0; i < n; i++)
            if (rows[i] != 0 || cols[i] != 0) return 0;
        return 1;
    }
    int i = cell / n, j = cell % n;
    board[i][j] = 'X';
    rows[i]--, cols[j]--;
    if (rows[i] >= 0 && cols[j] >= 0 && fill(cell + 1)) return 1;
    rows[i]++, cols[j]++;
    board[i][j] = '.';
    return fill(cell + 1);
}
#else
static int fill(int row) {
    for (; row < n; row++) {
        for (int j = 0; j < n; j++) board[row][j] = '.';
        for (int k = 0; k < rows[row]; k++) {
            int most = -1;
            for (int j = 0; j < n; j++)
                if (board[row][j] == '.' && (most < 0 || cols[j] > cols[most])) most = j;
            if (most < 0) return 0;
            board[row][most] = 'X';
            cols[most]--;
        }
    }
    for (int j = 0; j < n; j++)
        if (cols[j] != 0) return 0;
    return 1;
}
#endif

int main(void) {
    if (scanf("%d", &n) != 1) return 1;
    for (int i = 0; i < 2 * n; i++)
        if (scanf("%d", i < n ? &rows[i] : &cols[i - n]) != 1) return 1;
    if (!fill(0)) return puts("-1") < 0;
    for (int i = 0; i < n; i++) puts(board[i]);
    return 0;
}
#endif

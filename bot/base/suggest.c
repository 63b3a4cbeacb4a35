#include "bot/base/suggest.h"

#include <string.h>

enum {
    MAX_LENGTH = 40
};

/* Counts the letters that must be added, dropped, changed or swapped with a neighbour to turn a into b. */
static size_t
distance(const char *a, const char *b)
{
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    size_t cost[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};

    if (rows > MAX_LENGTH || columns > MAX_LENGTH)
        return G_MAXSIZE;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

            best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *
qbot_suggest(const char *word, const char *const *names)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    size_t length = strlen(lower);
    size_t least = length < 5 ? 2 : 3;
    const char *best = NULL;

    for (; *names != NULL; names++) {
        gboolean is_start = length >= 3 && strlen(*names) > length && g_str_has_prefix(*names, lower);
        size_t cost = is_start ? 1 : distance(lower, *names);

        if (cost < least) {
            least = cost;
            best = *names;
        }
    }
    return best;
}

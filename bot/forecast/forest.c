#include "bot/forecast/forest.h"

enum {
    TREES = 16,
    EXAMPLES_A_TREE = 3000,
    SMALLEST_LEAF = 6,
    SPLITS_TRIED = 8,
    /* A tree is replaced when the new examples come to this fraction of what it was grown from. */
    RENEWAL_FRACTION = 50,
    /* Bin 0 holds the shortest waits, and the last begins at about three weeks. */
    BINS = 24,
};

#define BIN_WIDTH 0.4F

/* A tree cannot extrapolate, so waits are compared after allowing this much for the owner's jobs ahead. */
#define OWN_AHEAD_SLOPE 0.4F

/* To choose splits, and only for that, a job that still waits is taken to wait about three times as long. */
#define STILL_TO_WAIT 1.2F

typedef struct {
    float adjusted_wait;
    guint8 started, at_once;
} Outcome;

/* An example, while a tree grows from it. */
typedef struct {
    const float *features;
    float target; /* what the splits try to make alike */
    Outcome outcome;
} Member;

typedef struct {
    float threshold;
    gint16 feature;       /* -1 in a leaf */
    guint16 first, count; /* a leaf's members; else first is the left child, and the right one follows it */
} Node;

typedef struct {
    Node nodes[2 * EXAMPLES_A_TREE / SMALLEST_LEAF];
    Outcome outcomes[EXAMPLES_A_TREE];
    guint16 node_count;
} Tree;

struct QbotForest {
    Tree *trees[TREES];
    guint64 grown, next_at;
    Member members[EXAMPLES_A_TREE];
};

QbotForest *
qbot_forest_new(void)
{
    return g_new0(QbotForest, 1);
}

void
qbot_forest_free(QbotForest *forest)
{
    for (guint i = 0; i < TREES; i++)
        g_free(forest->trees[i]);
    g_free(forest);
}

static float
allowance(const QbotFeatureVector *features)
{
    return OWN_AHEAD_SLOPE * features->named.groups[QBOT_GROUP_OWNER].ahead;
}

/* How much of the targets' variance the split explains; 0 where it would make too small a leaf. */
static float
gain_of(const Member *members, guint count, float total, const Node *split)
{
    guint left = 0;
    float left_total = 0;

    for (guint i = 0; i < count; i++) {
        gboolean goes_left = members[i].features[split->feature] <= split->threshold;

        left += goes_left;
        left_total += (float)goes_left * members[i].target;
    }
    if (left < SMALLEST_LEAF || count - left < SMALLEST_LEAF)
        return 0;

    float difference = left_total / (float)left - (total - left_total) / (float)(count - left);

    return difference * difference * (float)left * (float)(count - left);
}

static Node
choose_split(const Member *members, guint count, GRand *random)
{
    Node best = {.feature = -1};
    float total = 0, best_gain = 0;

    for (guint i = 0; i < count; i++)
        total += members[i].target;
    for (guint i = 0; i < SPLITS_TRIED && count >= 2 * SMALLEST_LEAF; i++) {
        Node split = {.feature = (gint16)(g_rand_int(random) % QBOT_FEATURE_COUNT)};

        split.threshold = members[g_rand_int(random) % count].features[split.feature] / 2;
        split.threshold += members[g_rand_int(random) % count].features[split.feature] / 2;

        float gain = gain_of(members, count, total, &split);

        if (gain > best_gain) {
            best = split;
            best_gain = gain;
        }
    }
    return best;
}

static void
split_leaf(Tree *tree, Node *leaf, Member *all, GRand *random)
{
    Member *members = &all[leaf->first];
    Node split = choose_split(members, leaf->count, random);
    guint16 left = 0;

    if (split.feature < 0)
        return;
    for (guint i = 0; i < leaf->count; i++) {
        Member member = members[i];

        if (member.features[split.feature] <= split.threshold) {
            members[i] = members[left];
            members[left++] = member;
        }
    }
    split.first = tree->node_count;
    tree->nodes[tree->node_count++] = (Node){.feature = -1, .first = leaf->first, .count = left};
    tree->nodes[tree->node_count++] =
        (Node){.feature = -1, .first = leaf->first + left, .count = leaf->count - left};
    *leaf = split;
}

/* Returns FALSE for a job that has yet to wait long enough to say anything. */
static gboolean
make_member(const QbotExample *example, gint64 now, Member *member)
{
    float wait = qbot_log_wait(qbot_sample_wait_after(example->sample, example->time, now));
    gboolean started = example->sample->started;

    *member = (Member){
        .features = example->features.all,
        .target =
            (started ? wait : fmaxf(wait + STILL_TO_WAIT, example->likely)) - allowance(&example->features),
        .outcome = {wait - allowance(&example->features), (guint8)started, wait == 0},
    };
    return started || wait > 0;
}

/* Takes every example while they are few, and then a random share that leans to the newer ones. */
static guint16
choose_members(Member *members, const QbotExamples *examples, gint64 now, GRand *random)
{
    guint64 kept = MIN(examples->added, QBOT_EXAMPLES_KEPT);
    guint16 count = 0;

    for (guint64 back = 0; back < kept && count < EXAMPLES_A_TREE; back++) {
        double chance = EXAMPLES_A_TREE * (1.4 - 0.8 * (double)back / (double)kept) / (double)kept;

        if (g_rand_int(random) < chance * G_MAXUINT32)
            count += make_member(&examples->ring[(examples->added - 1 - back) % QBOT_EXAMPLES_KEPT], now,
                                 &members[count]);
    }
    return count;
}

void
qbot_forest_learn(QbotForest *forest, const QbotExamples *examples, gint64 now, GRand *random)
{
    if (examples->added < forest->next_at)
        return;

    Tree **slot = &forest->trees[forest->grown++ % TREES];

    if (*slot == NULL)
        *slot = g_new(Tree, 1);

    Tree *tree = *slot;
    guint16 count = choose_members(forest->members, examples, now, random);

    tree->nodes[0] = (Node){.feature = -1, .count = count};
    tree->node_count = 1;
    for (guint i = 0; i < tree->node_count; i++)
        split_leaf(tree, &tree->nodes[i], forest->members, random);
    for (guint i = 0; i < count; i++)
        tree->outcomes[i] = forest->members[i].outcome;
    forest->next_at = examples->added + 1 + MIN(examples->added, EXAMPLES_A_TREE) / RENEWAL_FRACTION;
}

/* The like jobs, by whether they have started and by the bin of their wait so far. */
typedef struct {
    float weights[2][BINS];
} Histogram;

static void
count_leaf(const Tree *tree, const Node *leaf, float shift, Histogram *histogram)
{
    float weight = 1 / (float)MAX(leaf->count, 1);

    for (guint i = 0; i < leaf->count; i++) {
        const Outcome *outcome = &tree->outcomes[leaf->first + i];
        int bin = (int)((outcome->adjusted_wait + shift) * (1 / BIN_WIDTH) + 1) * !outcome->at_once;

        histogram->weights[outcome->started][CLAMP(bin, 0, BINS - 1)] += weight;
    }
}

/* Kaplan and Meier's estimate, in which a job that still waits counts for as long as it has waited. Where no
 * like job has waited so long, a faint prior lets three in ten start in each bin. */
static QbotQuantiles
find_quantiles(const Histogram *histogram)
{
    QbotQuantiles quantiles = {{BINS * BIN_WIDTH, BINS * BIN_WIDTH, BINS * BIN_WIDTH}};
    const float *started = histogram->weights[TRUE], *not_started = histogram->weights[FALSE];
    float at_risk[BINS + 1] = {0}, waiting = 1;
    guint found = 0;

    for (guint bin = BINS; bin-- > 0;)
        at_risk[bin] = at_risk[bin + 1] + started[bin] + (bin + 1 < BINS ? not_started[bin + 1] : 0);
    for (guint bin = 0; bin < BINS && found < QBOT_QUANTILE_COUNT; bin++) {
        float after = waiting * (1 - (started[bin] + 0.003F) / (at_risk[bin] + 0.01F));

        for (; found < QBOT_QUANTILE_COUNT && after <= 1 - qbot_quantile_share(found); found++) {
            float into_bin = (waiting - (1 - qbot_quantile_share(found))) / (waiting - after);

            /* The first bin stands for every wait from about a minute up to the shortest. */
            quantiles.at[found] = ((float)bin - 1 + into_bin) * BIN_WIDTH * (bin == 0 ? 4.0F : 1.0F);
        }
        waiting = after;
    }
    return quantiles;
}

QbotQuantiles
qbot_forest_predict(const QbotForest *forest, const QbotFeatureVector *features)
{
    Histogram histogram = {0};
    guint places[TREES] = {0}, count = (guint)MIN(forest->grown, TREES);

    /* Going down all the trees together lets the processor wait for their memory at the same time. */
    for (gboolean moved = TRUE; moved;) {
        moved = FALSE;
        for (guint i = 0; i < count; i++) {
            const Node *node = &forest->trees[i]->nodes[places[i]];
            gboolean is_split = node->feature >= 0;
            guint child = node->first + (features->all[MAX(node->feature, 0)] > node->threshold);

            places[i] += is_split * (child - places[i]);
            moved |= is_split;
        }
    }
    for (guint i = 0; i < count; i++)
        count_leaf(forest->trees[i], &forest->trees[i]->nodes[places[i]], allowance(features), &histogram);
    return find_quantiles(&histogram);
}

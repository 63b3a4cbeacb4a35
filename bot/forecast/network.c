#include "bot/forecast/network.h"

enum {
    INPUTS = QBOT_FEATURE_COUNT + 1, /* the last is always 1 */
    HIDDEN = 32,
    /* The inputs also reach the outputs directly. A multiple of four lets the compiler use vectors. */
    COLUMNS = HIDDEN + 4,
    STEPS_AN_EXAMPLE = 12,
    EXAMPLES_IN_MEAN = 2000,
    EXAMPLES_IN_AVERAGE = 40,
};

#define LEARNING_RATE 0.003F
#define DECAY_AN_EXAMPLE 0.0004F
#define DROPOUT 0.15F
#define FEATURE_SCALE 3.0F
#define FIRST_HALF_WIDTH 1.5F

typedef union {
    struct {
        float input[INPUTS][COLUMNS];
        float output[QBOT_QUANTILE_COUNT][HIDDEN];
    };
    float all[INPUTS * COLUMNS + QBOT_QUANTILE_COUNT * HIDDEN];
} Weights;

struct QbotNetwork {
    Weights trained;
    Weights averaged; /* over the last steps, which takes out their noise; predictions use these */
    QbotFeatureVector mean;
};

typedef struct {
    float inputs[INPUTS];
    float columns[COLUMNS];
    QbotQuantiles outputs;
} Pass;

QbotNetwork *
qbot_network_new(GRand *random)
{
    QbotNetwork *network = g_new0(QbotNetwork, 1);

    for (guint unit = 0; unit < HIDDEN; unit++) {
        for (guint i = 0; i < INPUTS; i++)
            network->trained.input[i][unit] = (float)g_rand_double_range(random, -0.2, 0.2);
        for (guint i = 0; i < QBOT_QUANTILE_COUNT; i++)
            network->trained.output[i][unit] = (float)g_rand_double_range(random, -0.1, 0.1);
    }
    network->averaged = network->trained;
    return network;
}

static void
set_inputs(const QbotNetwork *network, const QbotFeatureVector *features, Pass *pass)
{
    for (guint i = 0; i < QBOT_FEATURE_COUNT; i++)
        pass->inputs[i] = (features->all[i] - network->mean.all[i]) / FEATURE_SCALE;
    pass->inputs[QBOT_FEATURE_COUNT] = 1;
}

static inline void
add_multiple(float *restrict sums, const float *restrict values, float factor)
{
#pragma GCC unroll 9
    for (guint i = 0; i < COLUMNS; i++)
        sums[i] += factor * values[i];
}

/* The outer quantiles are learnt as distances from the median, so that all three share what it knows. */
static void
forward(const Weights *weights, Pass *pass)
{
    float columns[COLUMNS] = {0}, *outputs = pass->outputs.at;

    for (guint i = 0; i < INPUTS; i++)
        add_multiple(columns, weights->input[i], pass->inputs[i]);
    for (guint unit = 0; unit < HIDDEN; unit++)
        pass->columns[unit] = columns[unit] > 0 ? columns[unit] : 0;
    for (guint i = 0; i < QBOT_QUANTILE_COUNT; i++) {
        float sum = columns[HIDDEN + i];

        for (guint unit = 0; unit < HIDDEN; unit++)
            sum += pass->columns[unit] * weights->output[i][unit];
        outputs[i] = sum;
    }
    outputs[QBOT_EARLIEST] += outputs[QBOT_LIKELY] - FIRST_HALF_WIDTH;
    outputs[QBOT_LATEST] += outputs[QBOT_LIKELY] + FIRST_HALF_WIDTH;
}

/* The slope of the pinball loss. A job that still waits can show that a quantile was too low, but never that
 * it was too high. The shortest waits push a quantile a little below 0 and no further. */
static float
slope(float share, float predicted, gint64 wait, gboolean started)
{
    if (wait > QBOT_SHORTEST_WAIT && predicted < qbot_log_wait(wait))
        return share;
    if (!started || predicted < -1)
        return 0;
    return predicted > 0 ? share - 1 : 0.3F * (share - 1);
}

static void
backward(Weights *weights, const Pass *pass, const float *steps)
{
    float columns[COLUMNS] = {0};

    for (guint i = 0; i < QBOT_QUANTILE_COUNT; i++) {
        columns[HIDDEN + i] = steps[i];
        for (guint unit = 0; unit < HIDDEN; unit++) {
            columns[unit] += pass->columns[unit] > 0 ? steps[i] * weights->output[i][unit] : 0;
            weights->output[i][unit] += steps[i] * pass->columns[unit];
        }
    }
    for (guint i = 0; i < INPUTS; i++)
        add_multiple(weights->input[i], columns, pass->inputs[i]);
}

static void
train(QbotNetwork *network, const QbotExample *example, gint64 now, GRand *random)
{
    gint64 wait = qbot_sample_wait_after(example->sample, example->time, now);
    float steps[QBOT_QUANTILE_COUNT];
    Pass pass;

    set_inputs(network, &example->features, &pass);
    /* Hiding some features at random keeps the network from recognising one burst of jobs by heart. */
    for (guint i = G_STRUCT_OFFSET(QbotNamedFeatures, has_waited) / sizeof(float); i < QBOT_FEATURE_COUNT;
         i++)
        pass.inputs[i] *= (float)g_rand_int(random) < DROPOUT * (float)G_MAXUINT32 ? 0 : 1 / (1 - DROPOUT);
    forward(&network->trained, &pass);
    for (guint i = 0; i < QBOT_QUANTILE_COUNT; i++)
        steps[i] = LEARNING_RATE * (i == QBOT_LIKELY ? 2.0F : 3.0F) *
                   slope(qbot_quantile_share(i), pass.outputs.at[i], wait, example->sample->started);
    steps[QBOT_LIKELY] += steps[QBOT_EARLIEST] + steps[QBOT_LATEST];
    backward(&network->trained, &pass, steps);
}

void
qbot_network_learn(QbotNetwork *network, const QbotExamples *examples, gint64 now, GRand *random)
{
    const QbotExample *newest = &examples->ring[(examples->added - 1) % QBOT_EXAMPLES_KEPT];
    float in_mean = 1 / (float)MIN(examples->added, EXAMPLES_IN_MEAN);
    float in_average = 1 / (float)MIN((examples->added + 1) / 2, EXAMPLES_IN_AVERAGE);

    for (guint i = 0; i < QBOT_FEATURE_COUNT; i++)
        network->mean.all[i] += in_mean * (newest->features.all[i] - network->mean.all[i]);
    for (guint i = 0; i < STEPS_AN_EXAMPLE; i++)
        train(network, qbot_examples_draw(examples, random), now, random);
    for (guint i = 0; i < G_N_ELEMENTS(network->trained.all); i++) {
        float weight = network->trained.all[i];

        /* A weight that nothing feeds would decay into the subnormal numbers, which are very slow. */
        weight = fabsf(weight) > 1e-9F ? weight * (1 - DECAY_AN_EXAMPLE) : weight;
        network->trained.all[i] = weight;
        network->averaged.all[i] += in_average * (weight - network->averaged.all[i]);
    }
}

QbotQuantiles
qbot_network_predict(const QbotNetwork *network, const QbotFeatureVector *features)
{
    Pass pass;

    set_inputs(network, features, &pass);
    forward(&network->averaged, &pass);
    return pass.outputs;
}

/* A job's --constraint, which asks for nodes by the features that the site has labelled them with. */
#pragma once

#include "bot/base/arena.h"

typedef enum {
    QBOT_FEATURE_EVERY,   /* a&b|c: every node must pass, read from left to right */
    QBOT_FEATURE_ONE_OF,  /* [a|b]: all nodes pass the same one of these */
    QBOT_FEATURE_COUNTED, /* a*2: that many of the nodes pass */
} QbotFeatureScope;

typedef struct {
    const char *name;
    gboolean or_previous;
} QbotFeatureName;

/* A name, or several in parentheses. */
typedef struct {
    const QbotFeatureName *names;
    guint name_count;
    QbotFeatureScope scope;
    gboolean or_previous;
    gint64 nodes;
} QbotFeatureTerm;

typedef struct {
    const char *text;
    const QbotFeatureTerm *terms;
    guint count;
    guint choices; /* how many terms are QBOT_FEATURE_ONE_OF */
} QbotFeatures;

/* Returns: (nullable): NULL where the text asks for nothing. Slurm has already refused bad syntax. */
const QbotFeatures *qbot_features_parse(QbotArena *arena, const char *text);

/* Whether a node meets the term. offered is the node's features, as a comma list or NULL. */
gboolean qbot_feature_term_met(const QbotFeatureTerm *term, const char *offered);

/* Whether such a node may be one of the job's. choice says which alternative of "[a|b]" is taken. */
gboolean qbot_features_admit(const QbotFeatures *features, const char *offered, guint choice);

/* Whether the comma list, which may be NULL, has this name. */
gboolean qbot_list_has(const char *list, const char *name);

/* Whether the constraint asks for a number of nodes, as "a*2" does. features may be NULL. */
gboolean qbot_features_count_nodes(const QbotFeatures *features);

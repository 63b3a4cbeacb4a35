/* The tree of switches. From 23.11 its records are private to Slurm's plugin, so in every release it is read
 * from the lines that libslurm prints: "SwitchName=s1 Level=0 LinkSpeed=1 Nodes=c[1-2]". */
#include "bot/cluster/reader.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    GHashTable *nodes; /* name → QbotNode */
    GArray *joined;    /* by switch: a lower-numbered switch of the same island, or the switch itself */
    gboolean overlaps; /* some node is on several leaf switches */
} Tree;

static guint
island_of(const Tree *tree, guint number)
{
    while (g_array_index(tree->joined, guint, number) != number)
        number = g_array_index(tree->joined, guint, number);
    return number;
}

/* Two switches that have a node in common belong to one island. */
static void
connect_node(Tree *tree, QbotNode *node, guint number, gboolean is_leaf)
{
    if (node->island == 0)
        node->island = number;

    guint own = island_of(tree, node->island), other = island_of(tree, number);

    g_array_index(tree->joined, guint, MAX(own, other)) = MIN(own, other);
    tree->overlaps |= is_leaf && node->leaf != 0;
    if (is_leaf)
        node->leaf = number;
}

static void
read_switch(Tree *tree, const char *line)
{
    const char *list = strstr(line, " Nodes=");

    if (list == NULL)
        return;
    list += strlen(" Nodes=");

    g_autofree char *ranges = g_strndup(list, strcspn(list, " "));
    struct hostlist *hosts = slurm_hostlist_create(ranges);
    gboolean is_leaf = qbot_read_parameter(line, " Level=", -1) == 0;
    guint number = tree->joined->len;

    if (hosts == NULL)
        return;
    g_array_append_val(tree->joined, number);
    for (char *host; (host = slurm_hostlist_shift(hosts)) != NULL; free(host)) {
        QbotNode *node = g_hash_table_lookup(tree->nodes, host);

        if (node != NULL)
            connect_node(tree, node, number, is_leaf);
    }
    slurm_hostlist_destroy(hosts);
}

/* Returns whether there are switches and each node is on at most one leaf switch, as the rules assume. */
static gboolean
read_tree(const QbotSnapshot *snapshot, const char *text)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) joined = g_array_new(FALSE, TRUE, sizeof(guint));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    Tree tree = {.nodes = nodes, .joined = joined};

    /* Switches are numbered from above QBOT_NO_SWITCH. */
    g_array_set_size(joined, QBOT_NO_SWITCH + 1);
    QBOT_EACH (QbotNode, node, snapshot->nodes)
        g_hash_table_insert(nodes, (gpointer)node->name, node);
    for (char **line = lines; *line != NULL; line++)
        read_switch(&tree, *line);
    QBOT_EACH (QbotNode, node, snapshot->nodes)
        node->island = MAX(island_of(&tree, node->island), QBOT_NO_SWITCH);
    return !tree.overlaps && joined->len > QBOT_NO_SWITCH + 1;
}

void
qbot_read_topology(QbotReader *reader)
{
    const QbotReplies *replies = reader->replies;
    const char *plugin = replies->conf->topology_plugin;
    QbotSettings *settings = &reader->snapshot->settings;

    if (replies->topology != NULL && read_tree(reader->snapshot, replies->topology))
        settings->topology = QBOT_TOPOLOGY_TREE;
    else if (plugin != NULL &&
             !qbot_list_has("topology/none,topology/default,topology/flat,topology/3d_torus", plugin))
        settings->topology = QBOT_TOPOLOGY_UNKNOWN;
}

#include "bot/config/config.h"

#include "bot/base/file.h"
#include "bot/config/channel.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES ((gsize)1024 * 1024)

QbotConfig *
qbot_config_load(const char *path, const QbotChannel *const *channels, GError **error)
{
    const char *named = g_getenv("QBOT_CONF");

    if (path == NULL && named != NULL && *named != '\0')
        path = named;
    /* Only a default file that does not exist gives the defaults. One that cannot be read is an error. */
    if (path == NULL && access(QBOT_CONFIG_DEFAULT_PATH, F_OK) != 0 && errno == ENOENT)
        return qbot_config_parse("", 0, NULL, channels, error);
    if (path == NULL)
        path = QBOT_CONFIG_DEFAULT_PATH;

    g_autofree char *contents = qbot_file_read(path, MAX_FILE_BYTES, error);
    return contents != NULL ? qbot_config_parse(contents, strlen(contents), path, channels, error) : NULL;
}

void
qbot_config_free(QbotConfig *config)
{
    if (config == NULL)
        return;
    QBOT_EACH (const QbotField, field, config->fields) {
        if (field->key->kind->free != NULL)
            g_clear_pointer((gpointer *)field->value, field->key->kind->free);
    }
    QBOT_EACH (const QbotChannelConfig, section, config->channels)
        g_free(section->options);
    g_ptr_array_unref(config->fields);
    g_ptr_array_unref(config->channels);
    g_hash_table_unref(config->partition_pending_after);
    g_free(config->path);
    g_free(config);
}

const QbotChannelConfig *
qbot_config_channel(const QbotConfig *config, const char *name)
{
    QBOT_EACH (const QbotChannelConfig, section, config->channels) {
        if (g_str_equal(section->channel->name, name))
            return section;
    }
    return NULL;
}

gint64
qbot_config_pending_after(const QbotConfig *config, const char *partition)
{
    if (partition == NULL || g_hash_table_size(config->partition_pending_after) == 0)
        return config->watch.pending_after;

    g_autofree char *lower = g_ascii_strdown(partition, -1);
    const gint64 *own = g_hash_table_lookup(config->partition_pending_after, lower);
    return own != NULL ? *own : config->watch.pending_after;
}

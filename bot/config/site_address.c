#include "bot/config/site_address.h"

#include "bot/base/command.h"
#include "bot/base/file.h"
#include "bot/base/mail_address.h"
#include "bot/base/user.h"
#include "bot/config/address_map.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_MAP_BYTES = 32 * 1024 * 1024,
    REMEMBER_SECONDS = 300,
};

static struct {
    pthread_mutex_t lock;
    QbotAddressMap *map;
    char *map_stamp;
    GHashTable *answers; /* command and user → address or NULL; emptied as a whole */
    gint64 answers_expire;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The caller holds the lock. The file is read again whenever it has changed. */
static const QbotAddressMap *
current_map(const char *path, GError **error)
{
    struct stat file;

    if (stat(path, &file) != 0) {
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }

    g_autofree char *stamp =
        g_strdup_printf("%s %ju %jd %jd.%ld", path, (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                        (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);

    if (g_strcmp0(stamp, cache.map_stamp) == 0)
        return cache.map;

    g_autoptr(GError) problem = NULL;
    g_autofree char *contents = qbot_file_read(path, MAX_MAP_BYTES, &problem);

    if (contents == NULL) {
        g_set_error_literal(error, QBOT_ERROR, QBOT_ERROR_FAILED, problem->message);
        return NULL;
    }
    qbot_address_map_free(cache.map);
    g_free(cache.map_stamp);
    cache.map = qbot_address_map_parse(contents, path);
    cache.map_stamp = g_steal_pointer(&stamp);
    return cache.map;
}

static gboolean
ask_map(const char *path, const char *user, char **address, GError **error)
{
    pthread_mutex_lock(&cache.lock);

    const QbotAddressMap *map = current_map(path, error);
    gboolean answered = map != NULL && qbot_address_map_find(map, user, address, error);

    pthread_mutex_unlock(&cache.lock);
    if (!answered)
        g_prefix_error(error, "[users] address_map: ");
    return answered;
}

gboolean
qbot_site_address_check_map(const QbotConfig *config, guint *count, GError **error)
{
    pthread_mutex_lock(&cache.lock);

    const QbotAddressMap *map = current_map(config->users.address_map, error);
    gboolean is_sound = map != NULL && qbot_address_map_check(map, count, error);

    pthread_mutex_unlock(&cache.lock);
    return is_sound;
}

static gboolean
recall(const char *key, char **address)
{
    gint64 now = g_get_monotonic_time();

    pthread_mutex_lock(&cache.lock);
    if (cache.answers == NULL)
        cache.answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (now >= cache.answers_expire) {
        g_hash_table_remove_all(cache.answers);
        cache.answers_expire = now + REMEMBER_SECONDS * G_TIME_SPAN_SECOND;
    }

    gboolean is_known = g_hash_table_contains(cache.answers, key);

    *address = g_strdup(g_hash_table_lookup(cache.answers, key));
    pthread_mutex_unlock(&cache.lock);
    return is_known;
}

static gboolean
run_command(const QbotConfig *config, const char *user, gint64 seconds, char **address, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *output = qbot_command_output(config->users.address_command, user, seconds, &problem);

    if (output == NULL)
        return qbot_fail(error, QBOT_ERROR_FAILED, "[users] address_command: %s", problem->message);
    /* A directory may list several addresses; the first is the main one. */
    output[strcspn(output, "\r\n")] = '\0';
    /* What it printed is not quoted: a broken script may print its password. */
    if (*g_strchomp(output) != '\0' && !qbot_mail_address_check(output, NULL))
        return qbot_fail(error, QBOT_ERROR_FAILED,
                         "[users] address_command: what it printed for %s is no mail address", user);
    *address = *output != '\0' ? g_steal_pointer(&output) : NULL;
    return TRUE;
}

gboolean
qbot_site_address_run_command(const QbotConfig *config, const char *user, char **address, GError **error)
{
    return run_command(config, user, QBOT_ADDRESS_SECONDS, address, error);
}

static gboolean
ask_command(const QbotConfig *config, const char *user, gint64 seconds, char **address, GError **error)
{
    g_autofree char *key = g_strconcat(config->users.address_command, "\n", user, NULL);

    if (recall(key, address))
        return TRUE;
    if (!run_command(config, user, seconds, address, error))
        return FALSE;
    pthread_mutex_lock(&cache.lock);
    g_hash_table_insert(cache.answers, g_steal_pointer(&key), g_strdup(*address));
    pthread_mutex_unlock(&cache.lock);
    return TRUE;
}

/* Slurm's jobs are known by a bare uid where the account is gone. Digits at mail_domain might be a stranger's
 * mailbox, so they give no address. */
static gboolean
is_bare_uid(const char *user)
{
    guint32 uid = 0;

    return user[strspn(user, "0123456789")] == '\0' && !qbot_user_id(user, &uid);
}

char *
qbot_site_address(const QbotConfig *config, const char *user, gint64 seconds, GError **error)
{
    g_autofree char *address = NULL;

    if (config->users.address_map != NULL && !ask_map(config->users.address_map, user, &address, error))
        return NULL;
    if (address == NULL && config->users.address_command != NULL &&
        !ask_command(config, user, seconds, &address, error))
        return NULL;
    if (address == NULL && config->users.mail_domain != NULL && !is_bare_uid(user))
        address = g_strconcat(user, "@", config->users.mail_domain, NULL);
    if (address != NULL && qbot_mail_address_check(address, NULL))
        return g_steal_pointer(&address);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, "this site knows no mail address for %s", user);
    return NULL;
}

#include "bot/base/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

enum {
    USER_RECORD = 16 * 1024,
    GROUP_RECORD = 4 * 1024 * 1024, /* it lists every member */
    MAX_GROUPS = 65536,
};

char *
qbot_user_name(guint32 uid, GError **error)
{
    char buffer[USER_RECORD];
    struct passwd record;
    struct passwd *found = NULL;
    int failure = getpwuid_r(uid, &record, buffer, sizeof buffer, &found);

    if (found != NULL)
        return g_utf8_make_valid(found->pw_name, -1);
    if (failure == 0 || failure == ENOENT)
        return g_strdup_printf("%u", uid);
    g_set_error(error, QBOT_ERROR, QBOT_ERROR_FAILED, "cannot look up user %u: %s", uid, g_strerror(failure));
    return NULL;
}

static gboolean
find_user(const char *name, guint32 *uid, gid_t *gid)
{
    char buffer[USER_RECORD];
    struct passwd record;
    struct passwd *found = NULL;

    if (getpwnam_r(name, &record, buffer, sizeof buffer, &found) != 0 || found == NULL)
        return FALSE;
    *uid = found->pw_uid;
    *gid = found->pw_gid;
    return TRUE;
}

gboolean
qbot_user_id(const char *name, guint32 *uid)
{
    gid_t gid = 0;

    return find_user(name, uid, &gid);
}

gboolean
qbot_group_id(const char *name, guint32 *gid)
{
    g_autofree char *buffer = g_malloc(GROUP_RECORD);
    struct group record;
    struct group *found = NULL;

    if (getgrnam_r(name, &record, buffer, GROUP_RECORD, &found) != 0 || found == NULL)
        return FALSE;
    *gid = found->gr_gid;
    return TRUE;
}

gboolean
qbot_user_is_in_group(const char *user, const char *group)
{
    g_autofree gid_t *groups = g_new(gid_t, MAX_GROUPS);
    int count = MAX_GROUPS;
    guint32 uid = 0;
    guint32 wanted = 0;
    gid_t primary = 0;

    if (!qbot_group_id(group, &wanted) || !find_user(user, &uid, &primary) ||
        getgrouplist(user, primary, groups, &count) < 0)
        return FALSE;
    for (int i = 0; i < count; i++) {
        if (groups[i] == wanted)
            return TRUE;
    }
    return FALSE;
}

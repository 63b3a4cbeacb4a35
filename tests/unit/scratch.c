#include "tests/unit/scratch.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static char *folder;

static int
remove_cb(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
          G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static void
remove_folder(G_GNUC_UNUSED gpointer data)
{
    g_assert_cmpint(nftw(folder, remove_cb, 16, FTW_DEPTH | FTW_PHYS), ==, 0);
    g_clear_pointer(&folder, g_free);
}

const char *
scratch_folder(void)
{
    if (folder == NULL) {
        folder = g_dir_make_tmp("qbot-test-XXXXXX", NULL);
        g_assert_nonnull(folder);
        g_test_queue_destroy(remove_folder, NULL);
    }
    return folder;
}

#include "bot/base/hostlist.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *list = fuzz_string(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = qbot_hostlist_expand(list, &error);

    if (!fuzz_outcome(names != NULL, &error))
        return 0;
    g_assert_cmpuint(names->len, <=, QBOT_HOSTLIST_MOST);
    QBOT_EACH (const char, name, names)
        g_assert_true(*name != '\0' && strpbrk(name, "[], ") == NULL);
    return 0;
}

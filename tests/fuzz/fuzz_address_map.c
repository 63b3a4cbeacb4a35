#include "bot/base/mail_address.h"
#include "bot/config/address_map.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_string(data, size);
    g_autoptr(QbotAddressMap) map = qbot_address_map_parse(text, "map");
    g_autoptr(GError) error = NULL;
    g_autofree char *address = NULL;
    guint count = 0;

    gboolean sound = qbot_address_map_check(map, &count, NULL);
    g_assert_true(qbot_address_map_find(map, "ana", &address, NULL) || !sound);

    /* Whatever passes for an address goes into an SMTP command. */
    g_autofree char *bare = qbot_mailbox_address(text, &error);
    fuzz_outcome(bare != NULL, &error);
    g_assert_true(bare == NULL || strpbrk(bare, "\r\n <>") == NULL);
    g_assert_true(address == NULL || strpbrk(address, "\r\n <>") == NULL);
    return 0;
}

/* A fuzzer is fuzz_NAME.c, with its first inputs in NAME.seeds. scripts/fuzz runs them. */
#pragma once

#include "bot/base/base.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In a block of its exact size, so that ASan sees any read past its end. */
static inline char *
fuzz_string(const uint8_t *data, size_t size)
{
    g_autofree char *padded = g_strndup((const char *)data, size);

    return g_strdup(padded != NULL ? padded : "");
}

/* A parser gives a result or an error, never both or neither, and its error is fit to show. Clears it. */
static inline gboolean
fuzz_outcome(gboolean accepted, GError **error)
{
    g_assert_true(accepted == (*error == NULL));
    g_assert_true(accepted || g_utf8_validate((*error)->message, -1, NULL));
    g_clear_error(error);
    return accepted;
}

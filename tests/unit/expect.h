/* Assertions that many tests share. */
#pragma once

#include "bot/base/base.h"

/* Compares the text, and frees it. */
void assert_text(char *taken, const char *expected);

/* The error has this code and matches the pattern, in which * stands for anything. Clears it. */
void assert_complaint(GError **error, int code, const char *pattern);

/* Works out whose address each row of an address map gives. Where a row could be read in two ways it says so,
 * since a wrong guess would send one person's jobs to another. */
#pragma once

#include "bot/base/base.h"

/* What the latest heading said. Zero it before the first row. */
typedef struct {
    char separator;              /* 0 until there is a heading */
    gboolean single_spaces;      /* the columns are one space apart */
    int width, titles;           /* how many columns there are, and how many of them have a title */
    int user, address;           /* columns, or -1 */
    int first_of_several;        /* with no address column: the first of several titled with "mail", or -1 */
    gboolean starts_with_person; /* the first column is headed as a person's name */
} QbotAddressColumns;

typedef struct {
    GPtrArray *users; /* one name; or with a doubt, every name that the row might mean */
    GPtrArray *addresses;
    const char *doubt; /* nullable */
} QbotAddressRow;

void qbot_address_row_clear(QbotAddressRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotAddressRow, qbot_address_row_clear)

/* A heading updates columns. It, and any other row that gives no address, has no users. */
QbotAddressRow qbot_address_row_read(const char *text, QbotAddressColumns *columns,
                                     gboolean after_first_address);

/* Reservations and licences. */
#include "bot/cluster/reader.h"

static void
read_repetition(QbotReservation *reservation, uint64_t flags, gint64 now)
{
    static const struct {
        uint64_t flag;
        gint64 period, longest; /* between starts */
    } kinds[] = {
        {RESERVE_FLAG_HOURLY, QBOT_HOUR, QBOT_HOUR},       {RESERVE_FLAG_DAILY, QBOT_DAY, QBOT_DAY},
        {RESERVE_FLAG_WEEKDAY, QBOT_DAY, 3 * QBOT_DAY},    {RESERVE_FLAG_WEEKEND, QBOT_DAY, 6 * QBOT_DAY},
        {RESERVE_FLAG_WEEKLY, 7 * QBOT_DAY, 7 * QBOT_DAY},
    };

    reservation->longest_gap = reservation->floating ? MAX(reservation->start - now, 0) : QBOT_UNLIMITED;
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (flags & kinds[i].flag) {
            reservation->period = kinds[i].period;
            reservation->longest_gap = MAX(kinds[i].longest - (reservation->end - reservation->start), 0);
        }
    }
}

static QbotReservation *
read_reservation(QbotReader *reader, const reserve_info_t *info)
{
    QbotArena *arena = reader->snapshot->arena;
    QbotReservation *reservation = qbot_arena_new(arena, QbotReservation, 1);
    const char *node_list = qbot_arena_intern(arena, info->node_list);

    *reservation = (QbotReservation){
        .name = qbot_arena_intern(arena, info->name),
        .node_list = node_list != NULL ? node_list : "",
        .start = info->start_time,
        .end = info->end_time,
        .maintenance = (info->flags & RESERVE_FLAG_MAINT) != 0,
        .floating = (info->flags & RESERVE_FLAG_TIME_FLOAT) != 0,
        .all_nodes = (info->flags & RESERVE_FLAG_ALL_NODES) != 0,
        .node_count = node_list != NULL ? info->node_cnt : 0,
        .nodes = node_list != NULL ? qbot_read_node_set(reader, node_list, info->node_inx) : NULL,
        .some_cores = info->core_spec_cnt > 0,
        .flexible = (info->flags & RESERVE_FLAG_FLEX) != 0,
        .any_nodes = (info->flags & RESERVE_FLAG_ANY_NODES) != 0,
        .magnetic = (info->flags & RESERVE_FLAG_MAGNETIC) != 0,
        .overlaps = (info->flags & RESERVE_FLAG_OVERLAP) != 0,
        .users = qbot_arena_intern(arena, info->users),
        .accounts = qbot_arena_intern(arena, info->accounts),
        .groups = qbot_arena_intern(arena, info->groups),
        .licences = qbot_arena_intern(arena, info->licenses),
        .partition = qbot_arena_intern(arena, info->partition),
    };
#if SLURM_AT_LEAST(23, 2)
    reservation->comment = qbot_arena_intern(arena, info->comment);
#endif
#if SLURM_AT_LEAST(25, 11)
    reservation->qos = qbot_arena_intern(arena, info->qos);
    reservation->partitions = qbot_arena_intern(arena, info->allowed_parts);
#endif
    read_repetition(reservation, info->flags, reader->snapshot->now);
    return reservation;
}

void
qbot_read_reservations(QbotReader *reader)
{
    const reserve_info_msg_t *reservations = reader->replies->reservations;
    const license_info_msg_t *licences = reader->replies->licences;
    QbotSnapshot *snapshot = reader->snapshot;

    for (guint i = 0; reservations != NULL && i < reservations->record_count; i++)
        g_ptr_array_add(snapshot->reservations,
                        read_reservation(reader, &reservations->reservation_array[i]));
    for (guint i = 0; licences != NULL && i < licences->num_lic; i++) {
        const slurm_license_info_t *info = &licences->lic_array[i];
        QbotLicence *licence = qbot_arena_new(snapshot->arena, QbotLicence, 1);

        *licence = (QbotLicence){.name = qbot_arena_intern(snapshot->arena, info->name),
                                 .total = info->total,
                                 .used = info->in_use};
#if SLURM_AT_LEAST(23, 2)
        licence->used += info->last_deficit; /* taken outside Slurm */
#endif
#if SLURM_AT_LEAST(25, 5)
        licence->for_some_nodes = info->mode != 0;
#endif
        g_ptr_array_add(snapshot->licences, licence);
    }
}

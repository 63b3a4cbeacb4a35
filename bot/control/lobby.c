#include "bot/control/lobby.h"

typedef struct {
    gpointer guest;
    guint64 ticket;
} Seat;

struct QbotLobby {
    GHashTable *peers; /* name → GArray of Seat, oldest first; never empty */
    guint guests;
    guint64 tickets;
};

QbotLobby *
qbot_lobby_new(void)
{
    QbotLobby *lobby = g_new0(QbotLobby, 1);

    lobby->peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return lobby;
}

void
qbot_lobby_free(QbotLobby *lobby)
{
    g_hash_table_unref(lobby->peers);
    g_free(lobby);
}

static gboolean
goes_before(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return a->len > b->len;
    return g_array_index(a, Seat, 0).ticket < g_array_index(b, Seat, 0).ticket;
}

static gpointer
make_room(QbotLobby *lobby)
{
    GHashTableIter iterator;
    gpointer peer = NULL;
    gpointer seats = NULL;
    const char *chosen_peer = NULL;
    const GArray *chosen = NULL;

    g_hash_table_iter_init(&iterator, lobby->peers);
    while (g_hash_table_iter_next(&iterator, &peer, &seats)) {
        if (chosen == NULL || goes_before(seats, chosen)) {
            chosen = seats;
            chosen_peer = peer;
        }
    }

    gpointer guest = chosen != NULL ? g_array_index(chosen, Seat, 0).guest : NULL;

    return guest != NULL && qbot_lobby_leave(lobby, guest, chosen_peer) ? guest : NULL;
}

gpointer
qbot_lobby_enter(QbotLobby *lobby, gpointer guest, const char *peer)
{
    GArray *seats = g_hash_table_lookup(lobby->peers, peer);
    Seat seat = {guest, lobby->tickets++};

    if (seats == NULL) {
        seats = g_array_new(FALSE, FALSE, sizeof(Seat));
        g_hash_table_insert(lobby->peers, g_strdup(peer), seats);
    }
    g_array_append_val(seats, seat);
    return ++lobby->guests > QBOT_LOBBY_SIZE ? make_room(lobby) : NULL;
}

gboolean
qbot_lobby_leave(QbotLobby *lobby, gpointer guest, const char *peer)
{
    GArray *seats = g_hash_table_lookup(lobby->peers, peer);

    for (guint i = 0; seats != NULL && i < seats->len; i++) {
        if (g_array_index(seats, Seat, i).guest != guest)
            continue;
        g_array_remove_index(seats, i);
        if (seats->len == 0)
            g_hash_table_remove(lobby->peers, peer);
        lobby->guests--;
        return TRUE;
    }
    return FALSE;
}

/* Gives a login node the daemon's [site], so that both offer the same fixes. */
#include "bot/control/routes.h"

json_t *
qbot_route_site(const QbotRequest *request, GError **error G_GNUC_UNUSED)
{
    return qbot_site_to_json(&request->setup->config->site);
}
